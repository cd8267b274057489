// Schedules in real daemons.
import { expect, test } from "bun:test";
import { Fleet, until } from "../support/fleet.ts";
import { COUNT, HELD, release, runsOn, started } from "../support/jobs.ts";

const MASTER = "the master";
const counting = (command = COUNT) => ["function=cmd.run", `job_args=${JSON.stringify([command])}`];
const local = async (minion, ...words) => (await minion.call("--local", "--out=json", ...words)).json().local;
const remote = async (fleet, ...words) => (await fleet.results("web1", ...words)).web1;

/** The host's record of each job of that function, oldest first. */
async function records(fleet, fun, host = "web1") {
  const jids = Object.keys(await fleet.runner("jobs.list_jobs", `search_function=${fun}`)).sort();
  return Promise.all(jids.map(async (jid) => ({ jid, ...(await fleet.runner("jobs.status", jid))[host] })));
}

const recorded = (fleet, fun, status, count = 1, host = "web1") =>
  until(`${count} of ${fun} to be ${status}`, async () => {
    const found = (await records(fleet, fun, host)).filter((record) => record.status === status);
    return found.length >= count && found;
  });

const UPDATE =
  "periodic_update function=state.apply run_on_start=True hours=2 returner=highstate enabled=True persist=True";

test.each(["schedule.add", "state.single schedule.present"])(
  "after %s with no daemon, a minion runs the job",
  async (how) => {
    const files = { "salt/top.sls": "base: {'*': [count]}", "salt/count.sls": `count: {cmd.run: [name: '${COUNT}']}` };
    await using fleet = await Fleet.start({ minions: [], files });
    const web1 = fleet.addMinion("web1");
    expect(await web1.call("--local", ...`${how} ${UPDATE}`.split(" "))).toMatchObject({ status: 0 });
    await web1.start();
    const [run] = await recorded(fleet, "state.apply", "returned");
    expect(Object.values((await fleet.runner("jobs.lookup_jid", run.jid)).web1)).toMatchObject([{ result: true }]);
    expect([runsOn(web1), await remote(fleet, "test.ping")]).toEqual([1, true]);
    expect(fleet.master.process.stderr.match(/Minion connected/g)).toHaveLength(1);
  },
);

test("a running minion follows the file, keeps firing without its master, and reports later", async () => {
  await using fleet = await Fleet.start();
  const web1 = fleet.minion("web1");
  await fleet.master.stop("SIGKILL");
  await local(web1, "schedule.add", "a", ...counting(), "seconds=1", "offline=True", "metadata={team: web}");
  await started(web1, 2);
  await local(web1, "schedule.delete", "a");
  await fleet.master.start();
  const [{ jid }] = await recorded(fleet, "cmd.run", "returned", runsOn(web1));
  expect(await fleet.runner("jobs.list_jobs", "search_metadata={team: web}")).toHaveProperty(jid);
});

test("run_job starts a job, and persist=False lasts until a restart unless it is saved", async () => {
  await using fleet = await Fleet.start();
  const web1 = fleet.minion("web1");
  await remote(fleet, "schedule.add", "kept", ...counting(), "days=1", "persist=False", "enabled=False");
  await remote(fleet, "schedule.save");
  await remote(fleet, "schedule.add", "brief", ...counting(), "days=1", "persist=False", "return_job=False");
  await remote(fleet, "schedule.run_job", "brief");
  await started(web1);
  expect((await remote(fleet, "schedule.run_job", "kept")).comment).toContain("disabled");
  expect(await remote(fleet, "schedule.run_job", "kept", "force=True")).toMatchObject({ result: true });
  await started(web1, 2);
  await recorded(fleet, "cmd.run", "returned");
  expect(await records(fleet, "cmd.run")).toHaveLength(1);
  expect(await remote(fleet, "schedule.job_status", "brief")).toMatchObject({
    _seconds: 86400,
    _last_run: expect.any(String),
  });
  await web1.stop("SIGKILL");
  await web1.start();
  expect(Object.keys(await remote(fleet, "schedule.list", "return_yaml=False"))).toEqual(["kept"]);
});

test("jobs come from the pillar and, after a reload, from changed configuration", async () => {
  const job = { function: "cmd.run", args: [COUNT], run_on_start: true, days: 1 };
  const files = {
    "pillar/top.sls": "base: {'*': [jobs]}",
    "pillar/jobs.sls": JSON.stringify({ schedule: { job, bad: 5 } }),
  };
  await using fleet = await Fleet.start({ files });
  const web1 = fleet.minion("web1");
  await started(web1);
  await web1.process.says(/in the pillar is left out.*must be a mapping.*schedule=bad/);
  fleet.scratch.write("pillar/jobs.sls", "schedule: {}");
  web1.configure({ schedule: { configured: job } });
  await remote(fleet, "schedule.reload");
  await started(web1, 2);
  expect(Object.keys(await remote(fleet, "schedule.list", "return_yaml=False"))).toEqual(["configured"]);
});

test("a frozen minion runs a due job once, late, and a stopped one records what it missed", async () => {
  await using fleet = await Fleet.start();
  const web1 = fleet.minion("web1");
  const due = new Date(Date.now() + 3000);
  const cron = `cron=${due.getUTCMinutes()} * * * * ${due.getUTCSeconds()}`;
  await local(web1, "schedule.add", "late", ...counting(), cron, "timezone=UTC");
  web1.process.signal("SIGSTOP");
  await until("the time to pass", () => Date.now() > due.getTime() + 1000);
  web1.process.signal("SIGCONT");
  await recorded(fleet, "cmd.run", "returned");
  await web1.stop();
  const soon = Date.now() + 1000;
  await local(web1, "schedule.add", "missed", ...counting(), `once=${new Date(soon).toISOString()}`);
  await until("the time to pass", () => Date.now() > soon);
  await web1.start();
  expect((await recorded(fleet, "cmd.run", "skipped"))[0].cause).toContain("the minion was not running");
  expect(runsOn(web1)).toBe(1);
});

test("a minion's job never overlaps itself, even over a restart, and runs again once it is killed", async () => {
  await using fleet = await Fleet.start({
    minion: { schedule: { slow: { function: "cmd.run", args: [HELD], seconds: 1 } } },
  });
  const web1 = fleet.minion("web1");
  const [{ pid }] = await recorded(fleet, "cmd.run", "running");
  await started(web1);
  await web1.stop("SIGKILL");
  await web1.start();
  expect((await recorded(fleet, "cmd.run", "skipped", 2)).at(-1).cause).toContain("maxrunning is 1");
  expect(await remote(fleet, "schedule.run_job", "slow")).toMatchObject({ result: false });
  expect(runsOn(web1)).toBe(1);
  process.kill(pid, "SIGKILL");
  await started(web1, 2);
  release(web1);
});

test("the master runs its own schedule, without overlap, and runners edit it", async () => {
  const schedule = { slow: { function: "test.sleep", args: [600], seconds: 1 } };
  await using fleet = await Fleet.start({ minions: [], master: { schedule } });
  const sleeps = (status, count = 1) => recorded(fleet, "runner.test.sleep", status, count, MASTER);
  expect((await sleeps("skipped", 2))[0].cause).toContain("maxrunning is 1");
  const running = await sleeps("running");
  expect(running).toHaveLength(1);
  process.kill(running[0].pid, "SIGKILL");
  await sleeps("died");
  await sleeps("running");
  expect((await fleet.runner("schedule.delete", "slow")).changes).toEqual({ slow: "removed" });
  await fleet.master.stop();
  await fleet.runner("schedule.add", "keys", "function=wheel.key.list_all", "days=1");
  await fleet.master.start();
  expect(Object.keys(await fleet.runner("schedule.list", "return_yaml=False"))).toEqual(["keys"]);
  expect(await fleet.runner("schedule.run_job", "keys")).toMatchObject({ result: true });
  await recorded(fleet, "wheel.key.list_all", "returned", 1, MASTER);
});

test("a minion that has no master runs its schedule", async () => {
  await using fleet = await Fleet.start({ minions: [] });
  const schedule = { a: { function: "cmd.run", args: [COUNT], seconds: 1 } };
  const alone = fleet.addMinion("alone", { master_type: "disable", file_client: "local", pillar_roots: {}, schedule });
  alone.spawn();
  await started(alone, 2);
  expect(await alone.stop()).toBe(0);
});

test("a minion that crashed before it noted a run does not repeat it, nor call it missed", async () => {
  const schedule = { job: { function: "cmd.run", args: [HELD], hours: 1 } };
  await using fleet = await Fleet.start({ minion: { schedule } });
  const web1 = fleet.minion("web1");
  await web1.stop();
  const progress = Bun.file(`${web1.dataDir}/schedule-progress`);
  const overdue = (await progress.text()).replace(/(?<="doneTo":)\d+/, (ms) => String(Number(ms) - 3_600_000));
  await progress.write(overdue);
  await web1.start();
  await until("the overdue run", () => runsOn(web1) === 1);
  await web1.stop("SIGKILL");
  await progress.write(overdue);
  await web1.start();
  expect(await remote(fleet, "schedule.job_status", "job")).not.toContainAnyKeys(["_last_run", "_skipped"]);
  release(web1);
  await recorded(fleet, "cmd.run", "returned");
  expect(runsOn(web1)).toBe(1);
});

test("postpone_job moves the run that show_next_fire_time names, and a state keeps that", async () => {
  await using fleet = await Fleet.start({ minion: { schedule: { job: { function: "test.true", days: 1 } } } });
  const due = (await remote(fleet, "schedule.show_next_fire_time", "job")).next_fire_time;
  expect((await remote(fleet, "schedule.skip_job", "job", "2020-01-01T00:00:00")).comment).toContain("has passed");
  const soon = new Date(Date.parse(`${due}Z`) - 3_600_000).toISOString().slice(0, 19);
  expect(await remote(fleet, "schedule.postpone_job", "job", due, soon)).toMatchObject({ result: true });
  await remote(fleet, "state.single", "schedule.present", "job", "function=test.ping", "days=1");
  const status = await remote(fleet, "schedule.job_status", "job");
  expect(status).toMatchObject({ function: "test.ping", _next_fire_time: soon, skip_explicit: [{ time: due }] });
});
