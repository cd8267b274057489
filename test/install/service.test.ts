// Two minimal Debian hosts under real systemd, taken from one copied file to a managed fleet and back. The tests are one
// session, in order.
import { afterAll, beforeAll, describe, expect, test } from "bun:test";
import { readFileSync } from "node:fs";
import { until } from "../support/fleet.ts";
import { ROOT_START_MS, rootObstacle, ThrowawayRoot } from "../support/root.ts";

const obstacle = rootObstacle ?? (Bun.which("ip") ? undefined : "needs iproute2");
const MASTER = "192.0.2.1";

describe.skipIf(obstacle !== undefined)(`installing under systemd${obstacle ? ` (${obstacle})` : ""}`, () => {
  let master: ThrowawayRoot;
  let web: ThrowawayRoot;
  let token = "";
  const plugIn = () => master.connect(`${MASTER}/24`, web, "192.0.2.2/24");
  const install = (host, ...words) => host.exec(["/root/saltbox", "install", ...words]);
  const installMinion = (...words) => install(web, "minion", "--master", MASTER, ...words);
  const newToken = (flags = "") => master.sh(`saltbox token create ${flags}`);
  const pidOf = (host, role) => host.sh(`systemctl show -P MainPID saltbox-${role}`);
  const answers = () =>
    until("a ping", () => master.exec(["saltbox", "run", "web1", "test.ping", "--out=txt"]).stdout === "web1: True\n");
  const traces = (host) => host.sh("find /etc/systemd /usr/local /usr/share/*-completion -name '*salt*'");

  beforeAll(async () => {
    const start = () => ThrowawayRoot.start({ boot: true, bare: true });
    [master, web] = await Promise.all([start(), start()]);
    for (const host of [master, web]) host.copyBinary("/root/saltbox");
    await plugIn();
  }, ROOT_START_MS);
  afterAll(() => Promise.all([master, web].map((host) => host?.[Symbol.asyncDispose]())));

  test("the hosts have no compiler, Node, Python or saltbox", () => {
    expect(web.sh("for name in cc gcc node bun python python3 saltbox; do command -v $name || true; done")).toBe("");
  });

  test("a master that cannot start says why, and is taken away again", () => {
    const { status, stderr } = install(master, "master", "--interface", "192.0.2.9");
    expect(stderr).toContain("this host does not have that address");
    expect(stderr).toContain("The install was undone.");
    expect(status).toBe(1);
    expect(traces(master)).toBe("");
    expect(master.sh("test ! -e /etc/saltbox/master; systemctl list-units --all --plain --no-legend 'salt*'")).toBe("");
  });

  test("one command gives a master", () => {
    const { status, stdout, stderr } = install(master, "master");
    expect({ status, stderr }).toEqual({ status: 0, stderr: "" });
    expect(stdout).toContain(JSON.parse(master.sh("saltbox key -F --out=json")).local["master.pub"]);
    expect(master.sh("systemd-analyze verify saltbox-master.service 2>&1")).toBe("");
    expect(master.sh("cat /usr/local/share/man/man1/saltbox.1")).toContain(".TH");
  });

  test("a folder that cannot run programs is refused", () => {
    web.sh("mount -t tmpfs -o noexec tmpfs /mnt");
    expect(installMinion("--bin-dir", "/mnt").stderr).toContain("/mnt, which is mounted noexec");
    expect(web.sh("ls /mnt; umount /mnt") + traces(web)).toBe("");
  });

  test("a full disk changes nothing, and the same token then finishes the job", async () => {
    token = newToken();
    web.sh("mount -t tmpfs -o size=1m tmpfs /usr/local/bin");
    const full = installMinion("--token", token);
    expect(full.stderr).toContain("Cannot change /usr/local/bin/saltbox: the disk is full.");
    expect(full.status).toBe(1);
    expect(traces(web)).toBe("");
    web.sh("umount /usr/local/bin");

    const { status, stdout, stderr } = installMinion("--token", token);
    expect({ status, stderr }).toEqual({ status: 0, stderr: "" });
    expect(stdout).toContain(`The minion web1 is connected to the master at ${MASTER}.`);
    expect(master.sh("saltbox run web1 test.ping --out=txt")).toBe("web1: True");
    const search = web.exec(["grep", "-rlFf", "-", "/etc/saltbox", "/etc/systemd", "/var/lib/saltbox"], token);
    expect(search).toMatchObject({ status: 1, stdout: "" });
    expect(web.sh("journalctl --no-pager")).not.toContain(token);
  });

  test("a second run changes nothing", () => {
    const before = [web.snapshot(), pidOf(web, "minion")];
    const { status, stdout } = installMinion("--token", token);
    expect(stdout).toContain("Nothing to change.");
    expect(status).toBe(0);
    expect([web.snapshot(), pidOf(web, "minion")]).toEqual(before);
  });

  test("the state of the getting-started page applies", () => {
    const page = readFileSync(`${import.meta.dir}/../../docs/getting-started.md`, "utf8");
    const blocks = Array.from(page.matchAll(/```sh\n(.*?)```/gs), ([, text]) => text);
    const steps = blocks.filter((text) => /\/srv\/salt|state\.apply/.test(text));
    expect(steps.length).toBe(2);
    for (const script of steps) master.sh(script);
    expect(web.sh("cat /etc/motd")).toBe("web1 runs Debian, and is managed by saltbox.");
  });

  test("the daemon tells systemd that it is alive, and reloads in place", async () => {
    const pid = pidOf(web, "minion");
    expect(web.sh("systemctl show -P WatchdogTimestampMonotonic saltbox-minion")).not.toBe("0");
    web.sh("systemctl reload saltbox-minion");
    await until("the reload", () => /reloaded/i.test(web.sh("journalctl -o cat -t saltbox")));
    expect(pidOf(web, "minion")).toBe(pid);
  });

  test("a job survives a restart of both services", async () => {
    const script = "touch /run/began; until test -e /run/go; do sleep 0.1; done; echo home is $HOME";
    const [jid] = /\d{20}/.exec(master.sh(`saltbox run web1 cmd.run '${script}' --async`));
    await until("the job to start", () => web.exec(["test", "-e", "/run/began"]).status === 0);
    const pid = pidOf(web, "minion");
    web.sh("systemctl restart saltbox-minion");
    master.sh("systemctl restart saltbox-master");
    expect(pidOf(web, "minion")).not.toBe(pid);
    web.sh("touch /run/go");
    const returned = () => master.exec(["saltbox", "runner", "jobs.lookup_jid", jid]).stdout;
    await until(returned, () => returned().includes("home is /root"));
  });

  test("both hosts come back from a reboot", async () => {
    await Promise.all([master.reboot(), web.reboot()]);
    expect(web.exec(["test", "-e", "/run/began"]).status).toBe(1);
    await plugIn();
    await answers();
  }, 240_000);

  test("a change that stops the service from starting is undone", async () => {
    const before = master.sh("cat /etc/saltbox/master");
    const { status, stderr } = install(master, "master", "--interface", "192.0.2.9");
    expect(stderr).toContain("The install was undone.");
    expect(status).toBe(1);
    expect(master.sh("cat /etc/saltbox/master")).toBe(before);
    await answers();
  });

  test("a run that was killed before its restart is finished by the next", () => {
    master.write(
      "/root/killer/systemctl",
      '#!/bin/sh\ncase "$*" in *restart*) kill -9 $PPID;; *) exec /bin/systemctl "$@";; esac',
      0o755,
    );
    const pid = pidOf(master, "master");
    master.exec(["sh", "-c", `PATH=/root/killer:$PATH /root/saltbox install master --interface ${MASTER}`]);
    expect(pidOf(master, "master")).toBe(pid);
    expect(install(master, "master", "--interface", MASTER).stdout).toStartWith("- Restart saltbox-master.service\n");
    expect(pidOf(master, "master")).not.toBe(pid);
    expect(master.sh("ls /etc/saltbox")).toBe("master\npki");
  });

  test("with no token, a minion beside the master reports its pending key", () => {
    const { status, stdout } = install(master, "minion", "--master", MASTER, "--id", "boss");
    expect(status).toBe(0);
    expect(stdout).toContain("saltbox key -a boss");
    expect(stdout).toContain(JSON.parse(master.sh("saltbox key -f boss --out=json")).minions_pre.boss);
  });

  test("a minion that cannot connect says why", () => {
    const { status, stderr } = install(master, "minion", "--join-port", "4599", "--wait", "1");
    expect(stderr).toContain(`installed, but not connected. Cannot reach a master at ${MASTER} port 4599`);
    expect(status).toBe(2);
    expect(master.sh("saltbox uninstall minion --purge")).toContain("stays, for the master");
  });

  test("an uninstalled minion comes back as itself, until it is purged", async () => {
    web.sh("saltbox uninstall");
    expect(traces(web)).toBe("");
    expect(web.exec(["pgrep", "-f", "saltbox minion"]).stdout).toBe("");
    expect(install(web, "minion").stdout).toContain("The minion web1 is connected");
    web.sh("saltbox uninstall --purge");
    expect(web.sh("find /etc /usr/local /var/lib /var/cache -name '*saltbox*'")).toBe("");
  });
});
