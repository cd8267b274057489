// The job record of unmodified Salt minions, through faults, and in a fleet with saltbox minions.
import { afterAll, beforeAll, describe, expect, test } from "bun:test";
import { randomBytes } from "node:crypto";
import { existsSync, readFileSync, rmSync, statSync } from "node:fs";
import { startApiFleet } from "../api/support.ts";
import { chromiumPath, launchChromium, openLoggedIn } from "../dashboard/support.ts";
import { type Fleet, until } from "../support/fleet.ts";
import { absent, COUNT, HELD, present, release, runsOn, started, statuses } from "../support/jobs.ts";
import { bridgeSettings, processTree, SaltMinion } from "./salt.ts";

const SLOW_MS = 240_000;
const { SALT_BIN, SALT_BIN_3007 = SALT_BIN, SALT_BIN_3006_5 = SALT_BIN } = process.env;

const files = {
  "pillar/top.sls": "base: {'*': [site]}",
  "pillar/site.sls": "tier: {{ grains.get('role', 'none') }}",
  "salt/top.sls": "base: {'*': [motd]}",
  "salt/motd.sls": "{{ opts.root_dir }}/motd: {file.managed: [contents: hello]}",
  "salt/rollout.sls": `
states: {salt.state: [tgt: '*', sls: motd, batch: 2]}
call: {salt.function: [name: cmd.shell, tgt: '*', arg: ['touch "$HOST_DIR/orchestrated"']]}`,
  "salt/react.sls": `touch: {local.cmd.shell: [tgt: {{ data.id }}, arg: ['touch "$HOST_DIR/reacted"']]}`,
};

describe.skipIf(!SALT_BIN)("jobs on real Salt minions (set SALT_BIN to run these)", () => {
  const master = {
    ...bridgeSettings(),
    salt_minions_v2: ["old3"],
    reactor: [{ "salt/minion/old*/start": ["salt://react.sls"] }],
  };
  let fleet: Fleet;
  let olds: SaltMinion[];
  const each = (value) => ({ old1: value, old2: value, old3: value });
  const allReach = (jid, status) => Promise.all(olds.map(({ id }) => fleet.reaches(jid, id, status, 120_000)));
  const allHave = (name) => until(name, () => olds.every(({ root }) => existsSync(`${root}/${name}`)));
  const slowTest = (name, body) => test(name, body, SLOW_MS);

  async function startHeld() {
    for (const { root } of olds) for (const name of ["go", "count"]) rmSync(`${root}/${name}`, { force: true });
    const jid = await fleet.submit("old*", "cmd.shell", HELD);
    await Promise.all(olds.map((old) => started(old)));
    return { jid, hosts: await allReach(jid, "running") };
  }

  beforeAll(async () => {
    fleet = await startApiFleet({ master, files });
    olds = [
      new SaltMinion(fleet, "old1", master, { zmq_filtering: true }),
      new SaltMinion(fleet, "old2", master, {}, SALT_BIN_3007),
      new SaltMinion(fleet, "old3", master, {}, SALT_BIN_3006_5),
    ];
    await Promise.all(olds.map((old) => old.start()));
  }, SLOW_MS);
  afterAll(async () => {
    await Promise.all(olds.map((old) => old[Symbol.asyncDispose]()));
    await fleet[Symbol.asyncDispose]();
  });

  slowTest("arguments, compound jobs and exit statuses", async () => {
    expect(await fleet.results("old*", "test.arg_clean", "1", "a=[2]")).toEqual(
      each({ args: [1], kwargs: { a: [2] } }),
    );
    expect(await fleet.results("old*", "test.ping,test.echo", ",", "x")).toEqual(
      each({ "test.ping": true, "test.echo": "x" }),
    );
    expect((await fleet.run("old*", "test.ping,no.such", ",")).status).toBe(1);
    expect(await fleet.run("old*", "no.such")).toMatchObject({
      status: 1,
      stdout: expect.stringContaining("not available"),
    });
    expect(
      (await allReach(await fleet.submit("old*", "test.retcode", "3"), "returned")).map(({ retcode }) => retcode),
    ).toEqual([3, 3, 3]);
  });

  slowTest("the reactor, orchestration and manage.up reach them", async () => {
    await allHave("reacted");
    expect(await fleet.command(["runner", "-c", fleet.master.configDir, "state.orch", "rollout"])).toMatchObject({
      status: 0,
    });
    await Promise.all([allHave("motd"), allHave("orchestrated")]);
    expect(await fleet.runner("manage.up")).toEqual(["old1", "old2", "old3", "web1"]);
  });

  test.skipIf(!chromiumPath)(
    "the dashboard shows their kind, last run and schedules",
    async () => {
      await using browser = await launchChromium();
      await using page = await openLoggedIn(browser, fleet, "#/fleet");
      const row = (id) => page.getByRole("row", { name: id }).innerText();
      expect(await row("old1")).toMatch(/old1\s+Salt.*Connected.*1 changed.*Salt 300/s);
      expect(await row("web1")).not.toContain("Salt");
      await page.link("Keys").click();
      await page.heading("Keys").waitFor();
      expect(await row("old2")).toMatch(/old2\s+Salt/);
      await page.goto("#/schedules?host=old1");
      await page.getByText("No schedules", { exact: true }).waitFor();
      await fleet.run("old1", "schedule.add", "nightly", "function=test.ping", "hours=24");
      await page.reload();
      await page.getByText("hours: 24").first().waitFor();
    },
    SLOW_MS,
  );

  slowTest("targets follow their grains and pillar", async () => {
    const allMatch = (...words) =>
      until(`${words}`, async () => (await fleet.results(...words, "--preview-target")).length === 3);
    await fleet.run("old*", "grains.setval", "role", "db");
    await allMatch("-G", "role:db");
    await allMatch("-I", "tier:db");
    for (const { id } of olds) fleet.scratch.write(`${id}/salt/grains`, "role: cache");
    await fleet.run("old*", "saltutil.refresh_grains", "refresh_pillar=False");
    await allMatch("-G", "role:cache");
  });

  slowTest("saltbox cp copies a file of several pieces, with its mode", async () => {
    const content = randomBytes(5 * 2 ** 20);
    const [source, dest] = [fleet.scratch.path("large"), fleet.scratch.path("copies/large")];
    await Bun.write(source, content);
    for (const { id } of olds) {
      expect(await fleet.command(["cp", "-c", fleet.master.configDir, "-C", id, source, dest])).toMatchObject({
        status: 0,
      });
      expect([content.equals(readFileSync(dest)), statSync(dest).mode]).toEqual([true, statSync(source).mode]);
      rmSync(dest);
    }
  });

  slowTest("a burst of jobs just after the shared key is renewed all run", async () => {
    await using leaver = await new SaltMinion(fleet, "leaver", master).start();
    await leaver.process.stop("SIGKILL");
    await fleet.key("-d", "leaver", "-y");
    const jids = await Promise.all([1, 2, 3, 4].map(() => fleet.submit("old*", "cmd.shell", COUNT)));
    for (const jid of jids) await allReach(jid, "returned");
    expect(olds.map(runsOn)).toEqual([4, 4, 4]);
  });

  slowTest("a job outlasts a killed master, and runs once", async () => {
    const { jid } = await startHeld();
    await fleet.master.stop("SIGKILL");
    release(olds[0]);
    await fleet.master.start();
    release(...olds);
    await allReach(jid, "returned");
    expect([await fleet.runner("jobs.lookup_jid", jid), olds.map(runsOn)]).toEqual([each("done"), [1, 1, 1]]);
  });

  slowTest("a cancelled job ends", async () => {
    const { jid, hosts } = await startHeld();
    await fleet.runner("jobs.cancel", jid);
    // Salt signals the command first, so the job may have time to return its failure.
    const hasEnded = ({ status, retcode }) => status === "cancelled" || retcode > 0;
    await until("the end", async () => Object.values(await fleet.runner("jobs.status", jid)).every(hasEnded), 60_000);
    expect(hosts.filter(({ pid }) => existsSync(`/proc/${pid}/cwd`))).toEqual([]);
  });

  slowTest("a killed job, a frozen minion and a restarted one are each accounted for", async () => {
    const { jid, hosts } = await startHeld();
    const [killed, frozen, restarted] = olds;
    for (const pid of processTree(hosts[0].pid)) process.kill(pid, "SIGKILL");
    frozen.process.signal("SIGSTOP");
    await restarted.process.stop("SIGKILL");
    await restarted.start();
    await fleet.reaches(jid, restarted.id, "running");
    expect((await fleet.reaches(jid, frozen.id, "unreachable")).cause).toContain("silent");
    frozen.process.signal("SIGCONT");
    await fleet.reaches(jid, frozen.id, "running");
    release(frozen, restarted);
    expect((await fleet.reaches(jid, killed.id, "died", 120_000)).cause).toContain("the outcome is unknown");
    expect(await statuses(fleet, jid)).toEqual({ old1: "died", old2: "returned", old3: "returned" });
    expect(olds.map(runsOn)).toEqual([1, 1, 1]);
  });

  slowTest("one state.apply accounts for a mixed fleet, and a job is kept for the host that is stopped", async () => {
    await olds[1].process.stop();
    await absent(fleet, "old2");
    const { status, stderr } = await fleet.run("--show-jid", "*", "state.apply");
    const hosts = await fleet.runner("jobs.status", /\d{20}/.exec(stderr)[0]);
    const applied = { status: "returned", retcode: 0 };
    expect(hosts).toMatchObject({ old1: applied, old2: { status: "offline" }, old3: applied, web1: applied });
    expect(status).toBe(1);
    const jid = await fleet.submit("old2", "test.ping", "--deliver-within", "10m");
    await olds[1].start();
    await present(fleet, "old2");
    await fleet.reaches(jid, "old2", "returned");
  });
});
