// Editing a schedule while no daemon runs.
import { expect, test } from "bun:test";
import { readFileSync, statSync, writeFileSync } from "node:fs";
import { encode } from "../../src/value/codec.ts";
import { dict } from "../../src/value/value.ts";
import { runSaltbox, Scratch } from "../support/binary.ts";

function host(scratch, files = {}) {
  const roots = { file_roots: { base: [scratch.path("salt")] }, pillar_roots: { base: [scratch.path("pillar")] } };
  scratch.write("etc/minion", JSON.stringify({ id: "web1", root_dir: scratch.root, ...roots }));
  for (const [name, content] of Object.entries(files)) scratch.write(name, content);
  const run = (words, env?) =>
    runSaltbox(["call", "-c", scratch.path("etc"), "--local", "--out=json", ...words], { env });
  const call = async (...words) => {
    const { stdout, stderr } = await run(words);
    return stdout === "" ? stderr : JSON.parse(stdout).local;
  };
  const file = scratch.path("var/lib/saltbox/minion/schedule/edits");
  return { run, call, file, list: () => call("schedule.list", "return_yaml=False") };
}

const PING = ["function=test.ping", "hours=1"];

test("jobs are added, changed and deleted, with Salt's shapes", async () => {
  using scratch = new Scratch();
  const { call, list, file } = host(scratch);
  const comment = "Would have added the job a to the schedule.";
  expect(await call("schedule.add", "a", ...PING, "test=True")).toEqual({ result: true, comment, changes: {} });
  expect(await call("schedule.list")).toBe("schedule: {}\n");
  expect(await call("schedule.add", "a", ...PING, "job_args=[1]")).toMatchObject({ changes: { a: "added" } });
  expect(statSync(file).mode & 0o777).toBe(0o600);
  const common = { name: "a", function: "test.ping", enabled: true, jid_include: true, maxrunning: 1 };
  const old = { ...common, hours: 1, args: [1] };
  expect(await list()).toEqual({ a: old });
  expect(await call("schedule.list")).toContain("    saved: true\n");
  expect((await call("schedule.modify", "a", "splay=5")).changes).toEqual({ a: { old, new: { ...old, splay: 5 } } });
  const asListed = await call("schedule.modify", "a", "hours=2", "args=[2]", "kwargs={b: 3}");
  expect(asListed.changes.a.new).toEqual({ ...common, hours: 2, args: [2], kwargs: { b: 3 } });
  expect((await call("schedule.modify", "a", "days=1")).changes.a.new).toEqual({ ...common, days: 1 });
  expect((await call("schedule.disable_job", "a")).changes).toEqual({ a: "disabled" });
  expect(await call("schedule.is_enabled", "a")).toMatchObject({ enabled: false });
  expect(await call("schedule.list", "show_disabled=False", "return_yaml=False")).toEqual({});
  expect((await call("schedule.disable")).changes).toEqual({ schedule: "disabled" });
  expect(await call("schedule.is_enabled")).toBe(false);
  expect((await call("schedule.purge")).changes).toEqual({ a: "removed" });
  expect(await list()).toEqual({ enabled: false });
});

test("a refusal gives its reason, and changes nothing", async () => {
  using scratch = new Scratch();
  const { call, list } = host(scratch);
  await call("schedule.add", "a", ...PING);
  for (const [words, reason] of [
    [["add", "a", ...PING], "already exists"],
    [["add", "b", "function=test.pnig", "hours=1"], "'test.pnig' is not available"],
    [["add", "b", "function=test.ping"], "would never run"],
    [["add", "b", ...PING, "job_args=x"], "'job_args' must be a list"],
    [["add", "b", ...PING, "persist=False"], "only a running minion"],
    [["add", "enabled", ...PING], "reserved"],
    [["modify", "a", "cron=soon"], "'cron' cannot be"],
    [["delete", "b"], "does not exist"],
    [["run_job", "a"], "needs a running minion"],
  ]) {
    const answer = await call(`schedule.${words[0]}`, ...words.slice(1));
    expect(answer).toMatchObject({ result: false, comment: expect.stringContaining(reason) });
  }
  expect(await list()).toEqual({ a: expect.objectContaining({ hours: 1 }) });
});

test("edits at the same moment are all kept, and a newer file is left alone", async () => {
  using scratch = new Scratch();
  const { call, list, file } = host(scratch);
  const names = [..."abcdefgh"];
  await Promise.all(names.map((name) => call("schedule.add", name, ...PING)));
  expect(Object.keys(await list()).sort()).toEqual(names);
  const newer = Buffer.from(encode(dict({ format: 2 })));
  writeFileSync(file, newer);
  expect((await call("schedule.purge")).comment).toContain("newer saltbox");
  expect(readFileSync(file)).toEqual(newer);
});

test("a file from Salt works, and what is deleted or changed does not come back", async () => {
  using scratch = new Scratch();
  const saltFile = (seconds) => `schedule:
  __mine_interval: {enabled: true, function: mine.update, minutes: 60}
  a: {function: test.ping, seconds: ${seconds}, name: a, run: true, splay: null, _seconds: 5, jid_include: true}
  b: {function: test.ping, seconds: 5}
  broken: {function: test.ping, when: never}
  enabled: true
`;
  const { call, list } = host(scratch, {
    "etc/minion.d/_schedule.conf": saltFile(5),
    "pillar/top.sls": "base: {'*': [jobs]}",
    "pillar/jobs.sls": "schedule: {c: {function: test.ping, when: lunch}}\nwhens: {lunch: '12:30'}",
  });
  expect(Object.keys(await list())).toEqual(["enabled", "c", "a", "b", "broken"]);
  expect((await list()).broken.error).toContain("cannot be read as a time");
  expect((await call("schedule.show_next_fire_time", "c")).next_fire_time).toEndWith("T12:30:00");
  await call("schedule.delete", "a");
  await call("schedule.modify", "b", "cron=0 * * * *");
  const edited = await list();
  expect([edited.a, edited.b.seconds, edited.b.cron]).toEqual([undefined, undefined, "0 * * * *"]);
  scratch.write("etc/minion.d/_schedule.conf", saltFile(7));
  expect(await list()).toMatchObject({ a: { seconds: 7 }, b: { cron: "0 * * * *" } });
});

test("a job with a zone is due at one instant, whatever the host's zone", async () => {
  using scratch = new Scratch();
  const { call, run } = host(scratch);
  await call("schedule.add", "a", "function=test.ping", "once=2090-01-01T02:30:00", "timezone=Asia/Kolkata");
  await call("schedule.add", "b", "function=test.ping", "once=2090-01-01T02:30:00");
  const next = async (name, TZ) => JSON.parse((await run(["schedule.show_next_fire_time", name], { TZ })).stdout).local;
  const utc = { result: true, next_fire_time_utc: "2089-12-31T21:00:00Z" };
  expect(await next("a", "Asia/Tokyo")).toEqual({ ...utc, next_fire_time: "2090-01-01T06:00:00" });
  expect(await next("a", "America/Lima")).toEqual({ ...utc, next_fire_time: "2089-12-31T16:00:00" });
  expect(await next("b", "Asia/Tokyo")).toEqual({ result: true, next_fire_time: "2090-01-01T02:30:00" });
});

test("the states predict their changes, make them, and then make none", async () => {
  using scratch = new Scratch();
  const { call, list } = host(scratch);
  const apply = async (...words) => Object.values(await call("state.single", ...words))[0];
  for (const words of [
    ["schedule.present", "a", ...PING, "job_kwargs={a: 1}", "splay={start: 1, end: 2}"],
    ["schedule.present", "a", "function=test.ping", "run_on_start=True"],
    ["schedule.disabled", "a"],
    ["schedule.enabled", "a"],
    ["schedule.absent", "a", ...PING],
  ]) {
    const before = await list();
    const dry = await apply(...words, "test=True");
    expect([dry.result, await list()]).toEqual([null, before]);
    const real = await apply(...words);
    expect([real.result, real.changes, Object.keys(real.changes)]).toEqual([true, dry.changes, ["a"]]);
    const again = await apply(...words);
    expect([again.result, again.changes]).toEqual([true, {}]);
  }
  const refused = await apply("schedule.present", "a", ...PING, "when=5pm", "test=True");
  expect(refused).toMatchObject({ result: false, comment: expect.stringContaining("cannot be used together") });
});
