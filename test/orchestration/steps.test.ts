// What each kind of step does and reports. One fleet serves them all: web1 and web2 are up, and db1 is down.
import { afterAll, beforeAll, expect, test } from "bun:test";
import { existsSync } from "node:fs";
import { Fleet, until } from "../support/fleet.ts";
import { makeFail, takeDown } from "../support/jobs.ts";
import { byId, command, orchestrate, startRunner, writeSls } from "./support.ts";

const FAILS_ON_WEB2 = 'test ! -e "$HOST_DIR/fail"';
let fleet: Fleet;
let masterId: string;

beforeAll(async () => {
  fleet = await Fleet.start({
    minions: ["web1", "web2", "db1"],
    files: {
      "salt/top.sls": "base: {'*': [idle]}",
      "salt/idle.sls": "idle: test.succeed_without_changes",
      "salt/mark.sls": `mark: {cmd.run: [name: 'touch "$HOST_DIR/{{ pillar.mark }}"']}`,
      "salt/broken.sls": "{{ missing.name }}",
    },
  });
  await takeDown(fleet, "db1");
  makeFail(fleet.minion("web2"));
  [masterId] = Object.keys(await fleet.runner("state.orch_show_sls", "idle"));
});
afterAll(() => fleet[Symbol.asyncDispose]());

const isMarked = (mark) => existsSync(`${fleet.minion("web1").root}/${mark}`);

test("steps return in Salt's shapes, and their jobs are linked to the orchestration", async () => {
  const { status, returned, steps } = await orchestrate(fleet, {
    changing: ["salt.state", { tgt: "web1", sls: ["mark", "idle"], pillar: { mark: "real" } }],
    idle: ["salt.state", { tgt: "web1,web2", tgt_type: "list", highstate: true }],
    after: ["test.succeed_with_changes", { onchanges: ["idle"] }],
    call: ["salt.function", { name: "test.arg", tgt: ["web1"], arg: ["1", "k=2"], kwarg: { z: 3 }, parallel: true }],
    variable: command("web1", "A=1 printenv A"),
    one: ["salt.function", { name: "test.ping", tgt: "*", subset: 1 }],
  });
  expect(masterId).toEndWith("_master");
  expect(returned).toEqual({ data: { [masterId]: expect.anything() }, outputter: "highstate", retcode: 0 });
  expect(status).toBe(0);
  expect(steps.changing.changes.out).toBe("highstate");
  expect(byId(steps.changing.changes.ret.web1).mark.result).toBe(true);
  expect(isMarked("real")).toBe(true);
  expect(steps.idle.comment).toContain("Unchanged: web1, web2");
  expect([steps.idle.changes, steps.after.changes]).toEqual([{}, {}]);
  expect(steps.call.changes).toMatchObject({ ret: { web1: { args: ["1"], kwargs: { k: 2, z: 3 } } } });
  expect(steps.variable.changes).toEqual({ ret: { web1: "1" } });
  expect(Object.values(steps.one.changes.ret)).toEqual([true]);

  const { Parent } = await fleet.runner("jobs.list_job", steps.call.__jid__);
  const record = { fun: "runner.state.orch", jid: Parent, return: returned, success: true };
  expect(await fleet.runner("jobs.lookup_jid", Parent)).toMatchObject({ [masterId]: record });
  expect(await fleet.runner("jobs.list_job", Parent)).toMatchObject({
    Target: masterId,
    Children: Object.values(steps)
      .flatMap((step) => step.__jid__ ?? [])
      .sort(),
    Result: { [masterId]: { return: record } },
  });
  expect((await startRunner(fleet, "jobs.lookup_jid", Parent).finished).stdout).toContain("Summary for web1");
});

test("a target that is down fails its step by name, and what requires the step does not run", async () => {
  const { status, returned, steps } = await orchestrate(fleet, {
    apply: ["salt.state", { tgt: "*1", sls: "idle" }],
    dependent: command("web1", 'touch "$HOST_DIR/dependent"', { require: ["apply"] }),
    ping: ["salt.function", { name: "test.ping", tgt: "*1" }],
    nobody: ["salt.state", { tgt: "mail*", sls: "idle" }],
  });
  expect([status, returned.retcode]).toEqual([1, 1]);
  expect(Object.values(steps).map(({ result }) => result)).toEqual([false, false, false, false]);
  for (const { comment, changes } of [steps.apply, steps.ping]) {
    expect(comment).toContain("Offline: db1");
    expect(changes.ret.db1).toStartWith("Minion did not return. [Not connected]");
  }
  expect(steps.nobody.comment).toContain("No minion matches the target 'mail*'");
  expect(isMarked("dependent")).toBe(false);
});

test("which failures a step bears", async () => {
  const rows = {
    plain: [false, command("web*", FAILS_ON_WEB2)],
    named: [true, command("web*", FAILS_ON_WEB2, { fail_minions: "web2, db1" })],
    counted: [true, command("web*", FAILS_ON_WEB2, { allow_fail: 1 })],
    tooMany: [false, command("*", FAILS_ON_WEB2, { allow_fail: 1 })],
    unexpected: [true, ["salt.state", { tgt: "*", sls: "idle", expect_minions: false }]],
    unheard: [false, ["salt.function", { name: "test.ping", tgt: "db1", expect_minions: false }]],
    returnsFalse: [false, ["salt.function", { name: "test.false", tgt: "web1" }]],
    judgedGood: [true, command("web1", "echo /", { fail_function: "file.directory_exists" })],
    judgedBad: [false, command("web1", "echo /none", { fail_function: "file.directory_exists" })],
    uncompiled: [false, ["salt.state", { tgt: "web1", sls: "broken" }]],
    nothingToRun: [false, ["salt.state", { tgt: "web1" }]],
    overSsh: [false, ["salt.state", { tgt: "web1", sls: "idle", ssh: true }]],
    badBatch: [false, command("web1", "true", { batch: "some" })],
  };
  const column = (index) => Object.fromEntries(Object.entries(rows).map(([id, row]) => [id, row[index]]));
  const { steps } = await orchestrate(fleet, column(1));
  expect(Object.fromEntries(Object.entries(steps).map(([id, { result }]) => [id, result]))).toEqual(column(0));
  expect(steps.unexpected.comment).toContain("Offline: db1");
  expect(steps.unexpected.changes).toEqual({});
  expect(steps.badBatch.comment).toContain("'some' is not a batch size");
});

test("a dry run is passed down to state runs, and starts nothing else", async () => {
  const { status, steps } = await orchestrate(
    fleet,
    {
      apply: ["salt.state", { tgt: "web1", sls: "mark", pillar: { mark: "dry" }, test: false }],
      call: command("web1", 'touch "$HOST_DIR/dry"'),
      runner: ["salt.runner", { name: "test.sleep", s_time: 600 }],
      wheel: ["salt.wheel", { name: "key.delete", match: "db1" }],
      several: ["salt.parallel_runners", { runners: { "test.sleep": [{ arg: [600] }] } }],
      wait: ["salt.wait_for_event", { name: "never", id_list: ["web1"] }],
    },
    "test=True",
  );
  expect(status).toBe(0);
  expect(Object.values(steps).map(({ result }) => result)).toEqual(Array(6).fill(null));
  expect(byId(steps.apply.changes.ret.web1).mark.result).toBe(null);
  expect(Object.values(steps).filter((step) => step.__jid__)).toEqual([steps.apply]);
  expect(isMarked("dry")).toBe(false);
});

test("runners and orchestrations are steps, and fail them", async () => {
  writeSls(fleet, "good", { inner: ["test.succeed_with_changes"] });
  writeSls(fleet, "bad", { inner: ["test.fail_without_changes"] });
  const orch = (mods) => [{ name: "state.orch" }, { kwarg: { mods } }];
  const { steps } = await orchestrate(fleet, {
    present: ["salt.runner", { name: "manage.present" }],
    nested: ["salt.runner", { name: "state.orch", mods: "bad" }],
    unknown: ["salt.runner", { name: "no.such" }],
    both: ["salt.parallel_runners", { runners: { a: orch("good"), b: orch("bad") } }],
    mixed: ["salt.parallel_runners", { runners: { a: orch("good"), "manage.present": null } }],
  });
  expect(steps.present).toMatchObject({ result: true, changes: { return: ["web1", "web2"] } });
  expect(steps.nested).toMatchObject({ result: false, changes: { return: { retcode: 1 } } });
  expect(steps.unknown).toMatchObject({ result: false, changes: { return: expect.stringContaining("'no.such'") } });
  expect(steps.both).toMatchObject({ result: false, comment: expect.stringContaining("b failed") });
  expect(Object.values(steps.both.changes.a[masterId])).toMatchObject([{ testing: {} }]);
  expect(steps.mixed).toMatchObject({ result: true, changes: { ret: { "manage.present": ["web1", "web2"] } } });
});

test("one state, high data, and a tree that does not compile", async () => {
  const single = await fleet.runner("state.orchestrate_single", "salt.function", "test.ping", "tgt=web1");
  expect(byId(single[masterId])["test.ping"].changes).toEqual({ ret: { web1: true } });
  const high = await fleet.runner("state.orchestrate_high", "{x: {test: [succeed_with_changes]}}", "test=True");
  expect(byId(high[masterId]).x.result).toBe(null);
  expect(await startRunner(fleet, "state.orch", "broken").finished).toMatchObject({
    status: 1,
    stdout: expect.stringContaining("broken.sls:1"),
  });
});

test("a minion orchestrates its own states, and says where steps belong", async () => {
  writeSls(fleet, "own", { plain: ["test.nop"], step: command("web2", "true") });
  const words = ["--local", `--file-root=${fleet.scratch.path("salt")}`, "--out=json", "state.orchestrate", "own"];
  const { local } = (await fleet.minion("web1").call(...words)).json();
  expect(local.retcode).toBe(1);
  expect(byId(local.data.web1)).toMatchObject({
    plain: { result: true },
    step: { result: false, comment: expect.stringContaining("only on the master") },
  });
});

test("a wheel function is a step", async () => {
  const { steps } = await orchestrate(fleet, { keys: ["salt.wheel", { name: "key.list_all" }] });
  expect(steps.keys).toMatchObject({ result: true, changes: { return: { minions: ["db1", "web1", "web2"] } } });
});

test("a state on the master fires its event there", async () => {
  const listener = startRunner(fleet, "state.event", "salt/state_result/*", "count=1");
  // Nothing says when the listener has begun, so the event is fired until it is heard.
  await until("the event", async () => {
    await orchestrate(fleet, { own: ["test.nop", { fire_event: "done" }] });
    return listener.stdout.includes(`/${masterId}/done\t{"ret": `);
  });
});

test("states that were synced to the master run there, in parallel too", async () => {
  fleet.scratch.write(
    "salt/_states/own.ts",
    `import { arg, defineState, unchanged } from "saltbox";
     export const seen = defineState({
       doc: "", args: { name: arg.string("") }, observe: () => null, plan: ({ name }) => unchanged(name),
     });`,
  );
  const { steps } = await orchestrate(fleet, {
    sync: ["salt.runner", { name: "saltutil.sync_states" }],
    here: ["own.seen"],
    aside: ["own.seen", { parallel: true }],
  });
  expect([steps.here.comment, steps.aside.comment]).toEqual(["here", "aside"]);
});

test("a step takes top, subset, batch, batch_wait and ret", async () => {
  fleet.scratch.write("salt/other.sls", "base: {'*': [pretend]}");
  writeSls(fleet, "pretend", { ok: ["test.succeed_with_changes"] });
  const { steps } = await orchestrate(fleet, {
    top: ["salt.state", { tgt: "web*", top: "other.sls", batch: 1, batch_wait: 0.5, ret: "rawfile_json" }],
    one: ["salt.function", { name: "test.ping", tgt: "web*", subset: 1 }],
  });
  expect(steps.top).toMatchObject({ result: true, comment: expect.stringContaining("Changed: web1, web2") });
  expect(steps.top.duration).toBeGreaterThan(500);
  expect(Object.keys(steps.one.changes.ret)).toHaveLength(1);
  const record = () =>
    Bun.file(`${fleet.minion("web2").root}/var/log/saltbox/events`)
      .json()
      .catch(() => undefined);
  expect(await until("the returner", record)).toMatchObject({ fun: "state.top", jid: steps.top.__jid__ });
});
