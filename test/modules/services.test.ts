import { afterAll, beforeAll, describe, expect, test } from "bun:test";
import { until } from "../support/fleet.ts";
import { ROOT_START_MS, rootObstacle, ThrowawayRoot } from "../support/root.ts";
import { expectConvergence, expectRefusal } from "./convergence.ts";

const PACKAGES = ["cron", "supervisor"];
const MARKER = "# Lines below here are managed by Salt, do not edit";
const ODD_NAMES = ["a;touch marker", "$(touch marker)", "a\ntouch marker", "--help"];

let root: ThrowawayRoot;

function useRoot(boot: boolean) {
  beforeAll(async () => {
    root = await ThrowawayRoot.start({ packages: PACKAGES, boot });
  }, ROOT_START_MS);
  afterAll(() => root?.[Symbol.asyncDispose]());
}

/** The results of one run, by ID. The state `changed` always reports changes. */
function apply(states: object) {
  root.write("/srv/salt/main.sls", `#!json\n${JSON.stringify({ changed: "test.succeed_with_changes", ...states })}`);
  return Object.fromEntries(Object.values(root.call("state.apply", ["main"])).map((each) => [each.__id__, each]));
}

function expectOddNamesToStayText(state: string) {
  const results = apply(Object.fromEntries(ODD_NAMES.map((name, index) => [`s${index}`, { [state]: [{ name }] }])));
  expect(ODD_NAMES.map((_, index) => results[`s${index}`].result)).toEqual(ODD_NAMES.map(() => false));
  expect(root.sh("find / /root -maxdepth 1 -name marker")).toBe("");
}

describe.skipIf(Boolean(rootObstacle))(`under systemd (${rootObstacle ?? "in a container"})`, () => {
  useRoot(true);
  const unit = (name: string, lines = "ExecStart=/bin/sleep 1000") =>
    root.write(`/etc/systemd/system/${name}.service`, `[Service]\n${lines}\n[Install]\nWantedBy=multi-user.target\n`);
  const property = (name: string, wanted: string) => root.sh(`systemctl show --value -p ${wanted} ${name}`);

  test("a new unit is started and enabled, then stopped and disabled", () => {
    unit("demo");
    const observe = () => property("demo", "ActiveState");
    expectConvergence(root, "service.running", { name: "demo", enable: true }, { reported: { demo: true }, observe });
    expect([observe(), property("demo", "UnitFileState")]).toEqual(["active", "enabled"]);
    expectConvergence(root, "service.disabled", { name: "demo" }, { reported: { demo: true } });
    expectConvergence(root, "service.dead", { name: "demo" }, { reported: { demo: false }, observe });
    expectConvergence(root, "service.enabled", { name: "demo" }, { reported: { demo: true } });
    expect(observe()).toBe("inactive");
  });

  test("a masked unit starts only with unmask", () => {
    expectConvergence(root, "service.masked", { name: "cron" });
    expectConvergence(root, "service.unmasked", { name: "cron" });
    root.sh("systemctl mask --now cron");
    expectRefusal(root, "service.running", { name: "cron" }, "masked");
    expect(root.state("service.running", { name: "cron", unmask: true })).toMatchObject({ result: true });
    expect(property("cron", "ActiveState")).toBe("active");
  });

  test("a watch restarts or reloads, with the unit file as it is now", () => {
    const names = ["restarts", "reloads", "listens"];
    for (const name of names) unit(name);
    root.sh(`systemctl start ${names.join(" ")}`);
    const pids = () => names.map((name) => property(name, "MainPID"));
    const before = pids();
    unit("reloads", "ExecStart=/bin/sleep 1000\nExecReload=/bin/touch /run/reloaded");
    root.state("service.running", { name: "reloads" }, true);
    expect(property("reloads", "NeedDaemonReload")).toBe("yes");
    const results = apply({
      restarts: { "service.running": [{ watch: ["changed"] }, { enable: true }] },
      reloads: { "service.running": [{ watch: ["changed"] }, { reload: true }] },
      listens: { "service.running": [{ listen: [{ test: "changed" }] }, { full_restart: true }] },
    });
    expect(results.reloads).toMatchObject({ result: true, changes: { reloads: true } });
    expect(pids().map((pid, index) => pid === before[index])).toEqual([false, true, false]);
    expect(root.sh("ls /run/reloaded")).toBe("/run/reloaded");
  });

  test("a failure quotes the unit's status", () => {
    unit("refuses", "Type=oneshot\nExecStart=/bin/sh -c 'exit 7'");
    unit("ends", "Type=oneshot\nExecStart=/bin/true");
    const { refuses, ends } = apply({
      refuses: "service.running",
      ends: { "service.running": [{ watch: ["changed"] }] },
    });
    expect(refuses).toMatchObject({ result: false, comment: expect.stringContaining("status=7") });
    expect(ends).toMatchObject({ result: false, comment: expect.stringContaining("inactive (dead)") });
  });

  test("supervisord's programs are added, restarted, updated and stopped", async () => {
    const configure = (seconds: number) =>
      root.write("/etc/supervisor/conf.d/w.conf", `[program:w]\ncommand=sleep ${seconds}\nstartsecs=0\n`);
    const observe = () => root.exec(["pgrep", "-af", "^sleep [23]000"]).stdout;
    await until("supervisord", () => root.exec(["supervisorctl", "pid"]).status === 0);
    configure(2000);
    const added = { reported: { w: "Adding service: w Starting: w" }, observe };
    expectConvergence(root, "supervisord.running", { name: "w" }, added);
    configure(3000);
    const { w, again } = apply({
      w: { "supervisord.running": [{ update: true }] },
      again: { "supervisord.running": [{ name: "w" }, { watch: ["changed"] }] },
    });
    expect([w.changes, again.changes]).toEqual([{ w: "Updating service: w" }, { w: "Restarting service: w" }]);
    expect(observe()).toMatch(/^\d+ sleep 3000\n$/);
    expectConvergence(root, "supervisord.dead", { name: "w" }, { reported: { w: "Stopping service: w" }, observe });
  });

  test("odd names are refused or not found", () => {
    expectOddNamesToStayText("service.running");
    expectOddNamesToStayText("supervisord.running");
  });
});

describe.skipIf(Boolean(rootObstacle))(`with no init system running (${rootObstacle ?? "in a container"})`, () => {
  useRoot(false);
  const crontab = (user = "root") => root.sh(`crontab -u ${user} -l`).split("\n");

  test("jobs and variables come and go, and the user's own lines stay", () => {
    root.exec(["crontab", "-"], "1 2 3 4 5 own\n");
    const job = { name: "backup; echo $(date)", identifier: "backup", minute: "random", hour: "2:4" };
    expectConvergence(root, "cron.present", job, { reported: { root: job.name } });
    expectConvergence(root, "cron.env_present", { name: "MAILTO", value: "" }, { reported: { root: "MAILTO" } });
    expect(crontab()).toEqual([
      "1 2 3 4 5 own",
      MARKER,
      'MAILTO=""',
      "# SALT_CRON_IDENTIFIER:backup",
      expect.stringMatching(/^\d+ [234] \* \* \* backup; echo \$\(date\)$/),
    ]);
    expectConvergence(root, "cron.absent", { name: "any", identifier: "backup" }, { reported: { root: "any" } });
    expectConvergence(root, "cron.env_absent", { name: "MAILTO" }, { reported: { root: "MAILTO" } });
    expect(crontab()).toEqual(["1 2 3 4 5 own", MARKER]);
  });

  test("a job that cron would refuse, or that would be two lines, changes nothing", () => {
    const results = apply({
      late: { "cron.present": [{ minute: 99 }] },
      lines: { "cron.present": [{ name: "a\n* * * * * b" }] },
      option: { "cron.present": [{ user: "-r" }] },
    });
    expect(results.late).toMatchObject({ result: false, comment: expect.stringContaining("bad minute") });
    expect(results.lines).toMatchObject({ result: false, comment: expect.stringContaining("one line") });
    expect(results.option).toMatchObject({ result: false, comment: expect.stringContaining("no user") });
  });

  test("a whole crontab comes from a template with CRLF and no final newline", () => {
    root.write("/srv/salt/tab", "# nightly\r\n{{ minute }} 3 * * * job");
    const args = { name: "salt://tab", user: "daemon", template: "jinja", context: { minute: 7 } };
    expectConvergence(root, "cron.file", args, { reported: { diff: expect.stringContaining("+7 3 * * * job\n") } });
    expect(crontab("daemon")).toEqual(["# nightly", "7 3 * * * job"]);
  });

  test("cmd.run_chroot runs in another root, and leaves no mount behind", () => {
    root.sh("mkdir /srv/jail; cd /srv/jail; cp -P /bin /lib* .; touch inside");
    const answer = root.call("cmd.run_chroot", ["/srv/jail", "ls /inside /dev/null"], { binds: ["/usr"] });
    expect(answer).toMatchObject({ retcode: 0, stdout: "/dev/null\n/inside" });
    expect(root.sh("cat /proc/mounts")).not.toContain("/srv/jail");
  });

  test("an idle systemd starts nothing, but its units can be enabled", () => {
    root.write(
      "/etc/systemd/system/demo.service",
      "[Service]\nExecStart=/bin/true\n[Install]\nWantedBy=basic.target\n",
    );
    const { cron, demo } = apply({ cron: "service.running", demo: "service.enabled" });
    expect(cron).toMatchObject({ result: true, comment: expect.stringContaining("not running here") });
    expect(demo).toMatchObject({ result: true, changes: { demo: true } });
  });

  test("without systemd, init scripts do the work", () => {
    root.sh("rm /usr/bin/systemctl; update-rc.d cron disable");
    const observe = () => root.exec(["service", "cron", "status"]).status;
    expectConvergence(root, "service.running", { name: "cron", enable: true }, { reported: { cron: true }, observe });
    expect(root.call("service.get_enabled")).toContain("cron");
    expectConvergence(
      root,
      "service.dead",
      { name: "cron", sig: "sbin/cro[n]" },
      { reported: { cron: false }, observe },
    );
    expect(root.call("service.start", ["nosuch"])).toBe(false);
    expectOddNamesToStayText("service.running");
  });
});
