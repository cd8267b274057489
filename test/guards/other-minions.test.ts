// What a minion can learn of others, or do to them, through the mine and as a peer.
import { expect, test } from "bun:test";
import { limits } from "../../src/config/limits.ts";
import { encode } from "../../src/value/codec.ts";
import { dict } from "../../src/value/value.ts";
import { Fleet } from "../support/fleet.ts";
import { linesOf } from "../support/jobs.ts";
import { TestMinion } from "../support/peer.ts";
import { expectPing } from "./support.ts";

const silent = { answer: () => undefined };

function put(minion, fun, value, readers = null, further = {}) {
  const data = encode(value);
  return minion.request("mine.put", dict({ heads: [[fun, data.length, readers]], clear: false, data, ...further }));
}

async function owners(minion, target, targetType = "glob", fun = "f") {
  const { value, failure } = await minion.request("mine.get", dict({ target, targetType, funs: [fun] }));
  return failure ?? [...(value.get(fun)?.keys() ?? [])];
}

async function publish(minion, target, fun, further = {}) {
  const asked = { requestId: crypto.randomUUID(), from: "", target, targetType: "glob", fun, arg: [], ret: "" };
  const { value, failure } = await minion.request("peers.publish", dict({ ...asked, ...further }));
  return failure ?? value.get("jid") ?? value.get("refusal");
}

test("a minion writes only its own mine, within its limits, and reads only what it is allowed", async () => {
  await using fleet = await Fleet.start({ minions: [], master: { mine_get: { ".*1": ["f"] } } });
  using web1 = await TestMinion.join(fleet.ports, "web1", { grains: { id: "db1" } });
  using db1 = await TestMinion.join(fleet.ports, "db1");
  await fleet.runner("labels.set", "db1", "role=db");
  await put(web1, "f", "own", null, { id: "db1", minion: "db1" });
  expect(await fleet.runner("cache.mine")).toEqual({ db1: {}, web1: { f: "own" } });
  for (const readers of [
    ["db*", "glob"],
    [["db1"], "list"],
    ["id:db1", "grain"],
    ["T@role:db", "compound"],
  ]) {
    await put(db1, "f", "secret", readers);
    expect([readers, await owners(web1, "*"), await owners(db1, "*")]).toEqual([readers, ["web1"], ["db1", "web1"]]);
  }
  await put(db1, "f", "secret", ["(", "pcre"]);
  expect(await owners(db1, "*")).toEqual(["web1"]);

  const half = "x".repeat(limits.mineBytesMax / 2);
  expect((await put(web1, "g", half)).value).toEqual([]);
  expect((await put(web1, "h", half)).value).toEqual(["h"]);
  expect(await owners(db1, "*", "glob", "g")).toEqual([]);
  const heads = Array.from({ length: limits.mineFunctionsMax }, (_, index) => [`f${index}`, 1, null]);
  expect((await put(db1, "", null, null, { heads, data: new Uint8Array(heads.length) })).value).toEqual([
    heads.at(-1)[0],
  ]);
  for (const data of [Uint8Array.of(0x92), new Uint8Array(), "text"])
    expect((await put(db1, "f", 1, null, { data })).failure).toContain("malformed");
});

test("a minion's target matches pillar only exactly, and costs each pillar one compile", async () => {
  await using fleet = await Fleet.start({
    minions: [],
    master: { peer: { web1: ["test.ping"] }, nodegroups: { keyed: "I@password:hun*" } },
    files: { "pillar/top.sls": "base: {db1: [db], broken: [broken]}", "pillar/db.sls": "password: hunter2" },
  });
  const counter = fleet.scratch.path("count");
  fleet.scratch.write("pillar/broken.sls", `{{ salt['cmd.shell']('echo >> ${counter}') }}{{ undefined.name }}`);
  using web1 = await TestMinion.join(fleet.ports, "web1");
  using db1 = await TestMinion.join(fleet.ports, "db1");
  using broken = await TestMinion.join(fleet.ports, "broken");
  for (const minion of [db1, broken]) await put(minion, "f", 1);
  expect(await owners(web1, "password:hunter2", "pillar")).toEqual(["db1"]);
  expect(await owners(web1, "keyed", "nodegroup")).toEqual(["db1"]);
  expect(await owners(web1, "not I@password:hunter2", "compound")).toEqual([]);
  expect(await owners(web1, "password:h*", "pillar")).toEqual([]);
  expect(await owners(web1, "I@password:h*", "compound")).toEqual([]);
  expect(await owners(web1, "password:h.*", "pillar_pcre")).toContain("exact value");
  expect(await owners(web1, "J@password:h.*", "compound")).toContain("exact value");
  expect(await publish(web1, "password:h*", "test.ping", { targetType: "pillar" })).toBeUndefined();
  expect(linesOf(counter)).toHaveLength(1);
});

test("a target that would take for ever fails alone, while the master answers", async () => {
  await using fleet = await Fleet.start({ minions: [] });
  using web1 = await TestMinion.join(fleet.ports, "web1", { grains: { long: "a".repeat(200_000) } });
  await put(web1, "f", 1);
  const slow = () => owners(web1, `long:*${"a".repeat(50_000)}b`, "grain");
  const answer = slow();
  await expectPing(fleet, "web1");
  expect(Bun.peek.status(answer)).toBe("pending");
  expect([await answer, await slow()]).toEqual(Array(2).fill(expect.stringContaining("took the master more than")));
  expect(await owners(web1, "w.b", "pcre")).toEqual(["web1"]);
});

test("no minion may publish, or start a runner, unless the master says so", async () => {
  await using fleet = await Fleet.start({ minions: [] });
  using web1 = await TestMinion.join(fleet.ports, "web1");
  expect(await publish(web1, "*", "test.ping")).toContain("'peer' does not allow");
  const run = await web1.request("peers.run", dict({ requestId: "1", from: "", fun: "manage.up", arg: [] }));
  expect(run.value.get("refusal")).toContain("'peer_run' does not allow");
  expect(await fleet.runner("jobs.list_jobs")).toEqual({});
});

test("a peer's job goes only where it is allowed, once, and only its publisher reads it", async () => {
  const peer = { web1: ["test.ping", { "db*": ["test.echo"] }], db1: [".*"] };
  await using fleet = await Fleet.start({ minions: [], master: { peer } });
  using web1 = await TestMinion.join(fleet.ports, "web1", silent);
  using web10 = await TestMinion.join(fleet.ports, "web10", { grains: { role: "db" } });
  using db1 = await TestMinion.join(fleet.ports, "db1");
  const refusals = [
    publish(web10, "db1", "test.ping"),
    publish(web1, "*", "test.echo"),
    publish(web1, "role:db", "test.echo", { targetType: "grain" }),
    ...["test.ping,cmd.run", "test.pinger", "test,ping"].map((fun) => publish(web1, "db1", fun)),
    ...["publish.publish", "test.ping,publish.runner", "test.ping, publish.runner"].map((fun) =>
      publish(db1, "*", fun),
    ),
  ];
  for (const refusal of await Promise.all(refusals)) expect(refusal).toContain("does not allow");
  expect(await fleet.runner("jobs.list_jobs")).toEqual({});

  const jid = await publish(web1, "db1", "test.echo", { requestId: "1" });
  expect(await publish(web1, "db1", "test.echo", { requestId: "1" })).toBe(jid);
  expect(await publish(db1, "db1", "test.echo", { requestId: "1" })).not.toBe(jid);
  await fleet.reaches(jid, "db1", "returned");
  expect((await web1.request("peers.returns", dict({ jid }))).value.get("db1").get("ret")).toBe(true);
  const operators = await fleet.submit("db1", "test.ping");
  for (const operation of ["peers.returns", "peers.wait"]) {
    expect((await db1.request(operation, dict({ jid, waitMs: 0 }))).failure).toContain("published no job");
    expect((await web1.request(operation, dict({ jid: operators, waitMs: 0 }))).failure).toContain("published no job");
  }

  for (let count = 0; count < limits.peerOpenJobsMax; count++)
    expect(await publish(web1, "web1", "test.ping")).toMatch(/^\d{20}$/);
  expect(await publish(web1, "web1", "test.ping")).toContain("still running");
  expect(await publish(db1, "web1", "test.ping")).toMatch(/^\d{20}$/);
});
