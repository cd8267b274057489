// The runners about jobs and minions, against one fleet with a short history.
import { afterAll, beforeAll, expect, test } from "bun:test";
import { SALT_VERSION, VERSION } from "../../src/config/version.ts";
import { Fleet } from "../support/fleet.ts";
import { attended, HELD, MAY_FAIL, makeFail, release, takeDown } from "../support/jobs.ts";

let fleet: Fleet;
let ping: string;
let check: string;

async function finishedJob(...words: string[]) {
  const { command, jid } = await attended(fleet, ...words);
  await command.finished;
  return jid;
}

beforeAll(async () => {
  fleet = await Fleet.start({ minions: ["bad", "down", "good"] });
  await takeDown(fleet, "down");
  makeFail(fleet.minion("bad"));
  ping = await finishedJob("--metadata", "{ticket: 7}", "good", "test.ping");
  check = await finishedJob("*", "cmd.run", MAY_FAIL);
});
afterAll(() => fleet[Symbol.asyncDispose]());

const TIME = expect.stringMatching(/^\d{4}-\d\d-\d\dT[\d:.]+Z$/);
const summary = (fields) => ({
  Arguments: [],
  "Target-type": "glob",
  User: expect.any(String),
  StartTime: expect.stringMatching(/^\d{4}, [A-Z][a-z]{2} \d\d \d\d:\d\d:\d\d\.\d{6}$/),
  ...fields,
});

test("jobs.status gives each host's status, cause and times", async () => {
  const ran = { status: "returned", pid: expect.any(Number), sent: TIME, started: TIME, finished: TIME };
  expect(await fleet.runner("jobs.status", check)).toEqual({
    bad: { ...ran, retcode: 1 },
    down: { status: "offline", cause: expect.stringContaining("Last seen"), finished: TIME },
    good: { ...ran, retcode: 0 },
  });
});

test("jobs.exit_success and jobs.lookup_jid account for every host", async () => {
  expect(await fleet.runner("jobs.exit_success", check)).toEqual({ bad: false, down: false, good: true });
  expect(await fleet.runner("jobs.lookup_jid", check)).toEqual({ bad: "", good: "" });
  expect(await fleet.runner("jobs.lookup_jid", check, "returned=False", "missing=True")).toEqual({
    down: expect.stringContaining("Minion did not return. [Not connected]"),
  });
});

test("jobs.list_job, print_job and last_run show a job with its returns", async () => {
  const job = summary({
    Function: "test.ping",
    Target: "good",
    Metadata: { ticket: 7 },
    Minions: ["good"],
    Result: { good: { return: true, retcode: 0, success: true } },
  });
  expect(await fleet.runner("jobs.list_job", ping)).toEqual({ jid: ping, ...job });
  expect(await fleet.runner("jobs.print_job", ping)).toEqual({ [ping]: job });
  expect(await fleet.runner("jobs.last_run", "metadata={ticket: 7}")).toEqual({ [ping]: job });
  expect(await fleet.runner("jobs.last_run", "function=state.*")).toBe(false);
});

test("jobs.list_jobs takes Salt's filters", async () => {
  const all = await fleet.runner("jobs.list_jobs");
  expect(all[check]).toEqual(summary({ Function: "cmd.run", Arguments: [MAY_FAIL], Target: "*" }));
  const listed = async (...filters) =>
    Object.keys(await fleet.runner("jobs.list_jobs", ...filters)).filter((jid) => jid <= check);
  expect(await listed("search_function=cmd.*")).toEqual([check]);
  expect(await listed("search_function=cmd.*,test.ping")).toEqual([ping, check]);
  expect(await listed("search_function=[cmd.run, pkg.*]", "search_target=good")).toEqual([]);
  expect(await listed("search_target=g*")).toEqual([ping]);
  expect(await listed("search_metadata={ticket: 7}")).toEqual([ping]);
  expect(await listed(`start_time=${all[check].StartTime}`)).toEqual([check]);
  expect(await listed(`end_time=${all[ping].StartTime}`)).toEqual([ping]);
  expect(await listed("start_time=2001-01-01", "end_time=2999-01-01 10:00")).toEqual([ping, check]);
  expect((await fleet.runner("jobs.list_jobs_filter", "1")).map(({ JID }) => JID)).toEqual(Object.keys(all).slice(-1));
});

test("jobs.active lists what runs and what waits, and then nothing", async () => {
  release(fleet.minion("bad"));
  const jid = await fleet.submit("--deliver-within", "1h", "*", "cmd.run", HELD);
  await fleet.reaches(jid, "bad", "returned");
  const { pid } = await fleet.reaches(jid, "good", "running");
  const progress = { Running: [{ good: pid }], Returned: ["bad"], Pending: { down: "queued" } };
  expect(await fleet.runner("jobs.active")).toEqual({
    [jid]: summary({ Function: "cmd.run", Arguments: [HELD], Target: "*", ...progress }),
  });
  await fleet.runner("jobs.cancel", jid);
  await fleet.reaches(jid, "good", "cancelled");
  expect(await fleet.runner("jobs.active")).toEqual({});
});

test.each(["status", "watch", "cancel", "exit_success", "list_job", "lookup_jid"])(
  "jobs.%s says so of a job that is not there",
  async (name) => {
    const { status, stderr } = await fleet.run(`jobs.${name}`, "20000101000000000000");
    expect(stderr).toMatch(/^(saltbox run: )?There is no job 20000101000000000000/);
    expect(status).toBe(1);
  },
);

test("the manage runners tell who is there", async () => {
  expect(await fleet.runner("manage.status")).toEqual({ up: ["bad", "good"], down: ["down"] });
  expect(await fleet.runner("manage.up", "tgt=g*")).toEqual(["good"]);
  expect(await fleet.runner("manage.down", "tgt=down,good", "tgt_type=list")).toEqual(["down"]);
  expect(await fleet.runner("manage.present", "show_ip=True")).toEqual({ bad: "127.0.0.1", good: "127.0.0.1" });
  expect(await fleet.runner("manage.not_present")).toEqual(["down"]);
  const version = `${SALT_VERSION}+saltbox.${VERSION}`;
  expect(await fleet.runner("manage.versions")).toEqual({
    "Up to date": { bad: version, good: version },
    "Minion offline": { down: false },
    Master: version,
  });
});

test("a frozen minion is down although it still has its link, and removekeys deletes its key", async () => {
  await using own = await Fleet.start({ minions: ["frozen", "good"] });
  own.minion("frozen").process.signal("SIGSTOP");
  expect(await own.runner("manage.down", "timeout=2", "removekeys=True")).toEqual(["frozen"]);
  expect(await own.results("*", "test.ping")).toEqual({ good: true });
  expect(await own.runner("jobs.active")).toEqual({});
});
