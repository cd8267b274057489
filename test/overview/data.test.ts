// The dashboard's data routes, for a user who may do everything.
import { afterAll, beforeAll, expect, test } from "bun:test";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { MasterClient } from "../../src/wire/master-client.ts";
import { startApiFleet } from "../api/support.ts";
import { until } from "../support/fleet.ts";
import { HELD, release, started } from "../support/jobs.ts";
import { DataClient } from "./support.ts";

const files = {
  "salt/motd.sls": `
motd:
  file.managed:
    - name: {{ grains.folder }}/motd
    - contents: new
fine: test.succeed_without_changes`,
  "salt/mixed.sls": "first: test.succeed_with_changes\nsecond: test.fail_without_changes",
  "salt/broken.sls": "{{ nonsense( }}",
  "salt/deploy.sls": `
ping:
  salt.function: [name: test.ping, tgt: 'web*']
hold:
  salt.function: [name: cmd.run, tgt: web1, arg: ['until [ -e "$HOST_DIR/deploy" ]; do sleep 0.1; done']]`,
};

let fleet: Awaited<ReturnType<typeof startApiFleet>>;
let data: DataClient;
const lastRun = async (id) => (await data.get("host", { id })).lastRun;

beforeAll(async () => {
  const schedule = { nightly: { function: "manage.up", days: 1 } };
  fleet = await startApiFleet({ minions: [], files, master: { schedule } });
  const add = (id) => fleet.addMinion(id, { grains: { folder: fleet.scratch.path(id) } }).start();
  await Promise.all(["web1", "web2"].map(add));
  data = await DataClient.of(fleet);
});
afterAll(() => fleet[Symbol.asyncDispose]());

test("a dry run shows as drift with its diff, and real runs clear it", async () => {
  const path = `${fleet.minion("web1").root}/motd`;
  writeFileSync(path, "old\n");
  const dry = await data.run("web1", "state.apply motd", { isDryRun: true });
  const states = { total: 2, failed: 0, changed: 0, pending: 1, isDryRun: true };
  expect(dry).toMatchObject({ args: "motd test=true", counts: { ok: 1 }, hosts: [{ id: "web1", states }] });
  expect(readFileSync(path, "utf8")).toBe("old\n");
  const { results } = await data.get("return", { jid: dry.jid, host: "web1" });
  expect(results).toMatchObject([
    { id: "motd", fun: "file.managed", name: path, sls: "motd", result: "pending", startMs: 0 },
    { id: "fine", result: "unchanged", durationMs: expect.any(Number) },
  ]);
  expect(results[0].diff.text).toContain("-old\n+new");
  expect(await data.get("fleet", { health: "drifted" })).toMatchObject({
    hosts: [{ id: "web1", presence: "connected", lastRun: { ...states, jid: dry.jid } }],
    total: 2,
    byHealth: { drifted: 1, unknown: 1 },
  });
  await data.run("web1", "state.apply motd");
  expect(await lastRun("web1")).toMatchObject({ changed: 1, isDryRun: false });
  await data.run("web1", "state.apply motd pillar='{test: true}'");
  expect(await data.get("host", { id: "web1" })).toMatchObject({ health: "clean", lastRun: { isDryRun: true } });
});

test("a broken tree, a call on the host and a scheduled run all count, and other jobs do not", async () => {
  const { jid } = await data.run("web2", "state.apply broken");
  await data.run("web2", "state.show_sls mixed");
  await data.run("web2", "state.sls mixed mock=True");
  expect(await lastRun("web2")).toMatchObject({ jid, total: 0, failed: 1 });
  expect((await data.get("return", { jid, host: "web2" })).value.text).toContain("broken.sls");
  await fleet.minion("web2").call("state.apply", "mixed");
  expect(await lastRun("web2")).toMatchObject({ total: 2, failed: 1, changed: 1 });
  await data.run("web2", "schedule.add check function=state.test job_args=[motd] days=1 run_on_start=True");
  await until("the scheduled run", async () => (await lastRun("web2")).pending === 1);
  expect((await data.get("jobs", { origin: "schedule" })).jobs).toMatchObject([
    { fun: "state.test", origin: { kind: "schedule", name: "check" } },
  ]);
  expect(await data.post("schedules", { host: "web2" })).toMatchObject({
    schedules: [{ name: "check", fun: "state.test", when: "days: 1, run_on_start: True", isEnabled: true }],
  });
  expect((await data.post("schedules")).schedules).toMatchObject([{ name: "nightly", when: "days: 1" }]);
});

test("the fleet is searched by id, label and grain, and paged", async () => {
  await fleet.runner("labels.set", "web2", "role=DB");
  const ids = async (query) => (await data.get("fleet", query)).hosts.map(({ id }) => id);
  expect(await ids({ search: "WEB role:db" })).toEqual(["web2"]);
  expect(await ids({ search: "cpuarch:", offset: 1, limit: 1 })).toEqual(["web2"]);
  expect(await ids({ presence: "never" })).toEqual([]);
  expect((await data.get("host", { id: "web1" })).allGrains.text).toContain("saltversion:");
  expect(await data.post("preview", { target: "role:DB", targetType: "label" })).toEqual({
    hosts: [{ id: "web2", isConnected: true }],
    matched: 1,
    connected: 1,
    warnings: [],
  });
});

test("a batch is followed live, cancelled with its remains, and retried", async () => {
  using live = await data.live();
  const request = { target: "*", command: `cmd.run 'echo so far; ${HELD}'`, batch: "1", requestId: "once" };
  const { jid } = await data.post("run", request);
  expect((await data.post("run", request)).jid).toBe(jid);
  const latest = () => live.all("jobs").findLast((job) => job.jid === jid);
  await until("progress", () => latest()?.counts.running === 1 && latest().counts.queued === 1);
  await started(fleet.minion("web1"));
  expect((await data.get("jobs", { status: "open" })).jobs).toMatchObject([{ jid }]);
  expect(await data.post("cancel", { jid })).toEqual({ wasOpen: true });
  await until("the end", () => latest().counts.cancelled === 2 && !latest().isOpen);
  expect(await data.get("return", { jid, host: "web1" })).toMatchObject({ output: { text: "so far" } });
  release(...fleet.minions.values());
  const again = await data.finished((await data.post("retry", { jid })).jid);
  expect(again).toMatchObject({ retryOf: jid, counts: { ok: 2 }, batchSizes: [1] });
  expect((await data.get("jobs", { status: "failed", search: "CMD.run" })).jobs).toMatchObject([{ jid }]);
});

test("an orchestration shows the step that it is at, and then each step with its job", async () => {
  const { jid } = await data.post("run", { command: "runner.state.orchestrate deploy" });
  await until("the second step", async () => {
    const [step] = (await data.get("job", { jid })).steps;
    return step?.id === "hold" && step.result === "running" && step.jids.length === 1;
  });
  writeFileSync(`${fleet.minion("web1").root}/deploy`, "");
  const { steps, children } = await data.finished(jid);
  expect(children).toMatchObject([
    { fun: "test.ping", parent: jid, counts: { ok: 2 } },
    { fun: "cmd.run", children: [] },
  ]);
  expect(steps.map(({ id, jids }) => [id, jids])).toEqual([
    ["ping", [children[0].jid]],
    ["hold", [children[1].jid]],
  ]);
});

test("bad requests are refused with their cause, and run nothing", async () => {
  const path = fleet.scratch.path("ran");
  const command = `cmd.run 'touch ${path}'`;
  for (const [request, cause] of [
    [{ command, isDryRun: true }, "has no dry run"],
    [{ command: "state.apply motd test=False", isDryRun: true }, "another 'test'"],
    [{ command, dryRun: true }, "'dryRun'"],
    [{ command, target: " " }, "Name a target"],
    [{ command, failuresMax: 1 }, "batch size"],
    [{ command: "cmd.run 'open" }, "closing quotation"],
    [{ command: "" }, "Name a function"],
  ])
    expect((await data.tryPost("run", { target: "*", ...request })).body).toEqual({
      status: 400,
      return: expect.stringContaining(cause),
    });
  expect(existsSync(path)).toBe(false);
  const jid = "1".repeat(20);
  for (const [name, query, status] of [
    ["fleet", { limit: "-1" }, 400],
    ["job", { jid: "1" }, 400],
    ["job", { jid }, 404],
    ["return", { jid, host: "web1" }, 404],
    ["host", { id: "__proto__" }, 404],
    ["nothing", {}, 404],
  ])
    expect([name, (await data.tryGet(name, query)).status]).toEqual([name, status]);
});

test("a large return is cut, and a very large one is named", async () => {
  const shown = async (bytes) => {
    const { jid } = await data.run("web1", `cmd.run 'head -c ${bytes} /dev/zero | tr -c x x'`);
    return (await data.get("return", { jid, host: "web1" })).value;
  };
  expect(await shown(300_000)).toEqual({ text: "x".repeat(256 * 1024), isCut: true });
  expect(await shown(17_000_000)).toEqual({ text: expect.stringContaining("jobs.lookup_jid"), isCut: true });
});

test("a flood of events is gathered, and each is either sent or counted", async () => {
  using live = await data.live({ tag: "flood/*" });
  using master = new MasterClient(`${fleet.master.root}/var/run/saltbox/master`);
  await master.call("ping", undefined);
  const body = new Uint8Array([0x80]);
  await Promise.all(
    Array.from({ length: 2000 }, (_, n) => master.call("events.fire", { tag: `flood/${n}` }, { body })),
  );
  await until("the last event", () => live.all("events").at(-1)?.tag === "flood/1999");
  expect(live.all("events").length + live.all("dropped").reduce((sum, count) => sum + count)).toBe(2000);
  expect(Math.max(...live.messages.map(({ events = [] }) => events.length))).toBeLessThanOrEqual(50);
});

test("a key is changed only by the fingerprint that was shown", async () => {
  const { keys } = await data.get("keys", { search: "web2" });
  const [key] = keys;
  expect((await fleet.key("-f", "web2")).stdout).toContain(key.fingerprint);
  const [other] = (await data.get("keys", { search: "web1" })).keys;
  expect((await data.tryPost("key", { ...key, fingerprint: other.fingerprint, action: "delete" })).status).toBe(409);
  await data.post("key", { ...key, action: "reject" });
  expect((await data.tryPost("key", { ...key, action: "delete" })).status).toBe(409);
  await data.post("key", { ...key, state: "rejected", action: "accept" });
  expect(await lastRun("web2")).toBeUndefined();
  await data.post("key", { ...key, action: "delete" });
  expect((await data.get("keys", { search: key.fingerprint, state: "rejected" })).matched).toBe(0);
});

test("the stream tells of a host that leaves and of a login that ends, and last runs survive a restart", async () => {
  const before = await lastRun("web1");
  const other = await DataClient.of(fleet);
  using live = await other.live();
  await Promise.all([...fleet.minions.values()].map((minion) => minion.stop()));
  await until("news of the fleet", () => live.all("stale").includes("fleet"));
  expect((await data.post("schedules", { host: "web1" })).cause).toContain("Last seen");
  await other.api.post("/logout");
  await live.ended;
  expect(live.messages.at(-1)).toMatchObject({ type: "end", reason: "login" });
  await fleet.master.stop();
  await fleet.master.start();
  expect(await data.get("host", { id: "web1" })).toMatchObject({ presence: "disconnected", lastRun: before });
});
