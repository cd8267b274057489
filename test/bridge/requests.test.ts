// Each of Salt's requests, from our own client.
import { afterAll, beforeAll, expect, test } from "bun:test";
import { randomBytes } from "node:crypto";
import { existsSync, mkdirSync, readFileSync, symlinkSync } from "node:fs";
import { gunzipSync } from "node:zlib";
import { startApiFleet } from "../api/support.ts";
import { Operator } from "../chaos/load.ts";
import { type Fleet, until } from "../support/fleet.ts";
import { bufferOf, bytes, packed, type ScriptedMinion } from "./client.ts";
import { startRig } from "./rig.ts";

const big = randomBytes(1_500_000);
const files = {
  "pillar/top.sls": "base: {'*': [site]}",
  "pillar/site.sls": "tier: base",
  "prod/top.sls": "prod: {'*': [site]}",
  "prod/site.sls": "tier: prod",
  "salt/_modules/own.py": "def f(): pass",
  "salt/tree/a?b": "asked",
  "salt/tree/empty": "",
  "salt/big": big,
};
let rig: Awaited<ReturnType<typeof startRig>>;
let fleet: Fleet;
let old: ScriptedMinion;

beforeAll(async () => {
  const peers = { peer: { old1: ["test.*"] }, peer_run: { old1: ["manage.present"] } };
  const master = { ...peers, file_recv: true, file_recv_max_size: 1 };
  rig = await startRig({ master, files, minions: ["web1"], start: startApiFleet });
  fleet = rig.fleet;
  fleet.master.configure({
    pillar_roots: { base: [fleet.scratch.path("pillar")], prod: [fleet.scratch.path("prod")] },
  });
  fleet.master.process.signal("SIGHUP");
  await fleet.master.process.says(/[Rr]eloaded/);
  old = await rig.client.join("old1");
});
afterAll(() => rig[Symbol.asyncDispose]());

const ask = (cmd, fields) => old.request(cmd, { saltenv: "base", ...fields });
const lookUp = async (jid) => (await fleet.runner("jobs.lookup_jid", jid)).old1;
const jobsOf = async (fun) => Object.entries(await fleet.runner("jobs.list_jobs", `search_function=${fun}`));

test("files are listed and found as Salt names them", async () => {
  mkdirSync(fleet.scratch.path("salt/tree/bare"));
  symlinkSync("empty", fleet.scratch.path("salt/tree/link"));
  expect(await ask("_file_envs")).toEqual(["base"]);
  expect(await ask("_file_list", { prefix: "_modules" })).toEqual(["_modules/own.py"]);
  expect(await ask("_dir_list", { prefix: "/tree/" })).toEqual(["tree", "tree/bare"]);
  expect(await ask("_file_list_emptydirs", { prefix: "" })).toEqual(["tree/bare"]);
  expect(await ask("_symlink_list", { prefix: "tree" })).toEqual({ "tree/link": "empty" });
  expect(await ask("_file_list", { saltenv: "none" })).toEqual([]);
  expect(await ask("_file_find", { path: "|tree/a?b" })).toMatchObject({ rel: "tree/a?b" });
  const hsum = new Bun.CryptoHasher("sha256").update(big).digest("hex");
  expect(await ask("_file_hash", { path: "big?saltenv=base", saltenv: "none" })).toEqual({ hsum, hash_type: "sha256" });
  for (const path of ["none", "../pillar/site.sls", fleet.scratch.path("pillar/site.sls")])
    expect(await ask("_serve_file", { path, loc: 0 })).toEqual({ data: "", dest: "" });
  expect(await ask("_master_opts")).toMatchObject({ file_roots: { base: [] }, state_top: expect.any(String) });
  expect(await ask("_master_tops", { opts: {} })).toEqual({});
});

test.each([undefined, 6])("a file comes in pieces, with gzip %p", async (gzip) => {
  let whole = Buffer.alloc(0);
  for (;;) {
    const piece = await ask("_serve_file", { path: "big", loc: whole.length, gzip });
    const data = bufferOf(piece.data);
    if (data.length === 0) break;
    expect([piece.dest, piece.gzip]).toEqual(["big", gzip]);
    whole = Buffer.concat([whole, gzip ? gunzipSync(data) : data]);
  }
  expect(whole.equals(big)).toBe(true);
});

test("a read that fails is never answered as an empty one", async () => {
  expect(await rig.refused("offset", () => ask("_serve_file", { path: "big", loc: -1 }))).toBe("bad load");
  expect(await rig.refused("saltenv", () => ask("_file_list", { saltenv: [] }))).toBe("bad load");
  expect(await rig.refused("targetType", () => ask("_mine_get", { tgt: "*", tgt_type: "x", fun: "f" }))).toBe(
    "bad load",
  );
});

test("only a minion's own environment, with no override, steers targets", async () => {
  const answer = ({ fun }) => (Array.isArray(fun) ? { "config.option": null, "config.get": "prod" } : true);
  const minion = await rig.client.join("staged", { answer, grains: { role: "db" } });
  const pillar = (fields) => minion.request("_pillar", { grains: { role: "other" }, ...fields });
  const standing = async () => (await fleet.runner("cache.pillar", "staged")).staged;
  const role = async () => (await fleet.runner("cache.grains", "staged")).staged.role;
  expect(await pillar({ pillarenv: "base" })).toEqual({ tier: "base" });
  await until("its own pillar", async () => (await standing()).tier === "prod");
  expect(await pillar({ pillarenv: "base" })).toEqual({ tier: "base" });
  expect(await pillar({ pillarenv: "prod", pillar_override: { a: 1 } })).toEqual({ tier: "prod", a: 1 });
  expect([await standing(), await role()]).toEqual([{ tier: "prod" }, "db"]);
  await pillar({ pillarenv: "prod", pillar_override: {} });
  expect(await role()).toBe("other");
  expect(await pillar({ ext: { cmd_yaml: "id" } })).toEqual({ _errors: [expect.stringContaining("external pillar")] });
  await minion.unsubscribe();
  expect(await minion.request("revoke_auth")).toBe(true);
  expect((await fleet.key("--out=json")).json().minions).toEqual(["old1", "web1"]);
});

test("bytes, times, constants and odd keys in a return print as text", async () => {
  const time = Buffer.from("20240102T03:04:05.000006").toString("hex");
  old.answer = () => packed(`8401a2ff00c0c7184e${time}c3c7064f92a3554e53c0a2fe41cfffffffffffffffff`);
  const jid = await fleet.submit("old1", "odd.values");
  await fleet.reaches(jid, "old1", "returned");
  const { stdout } = await fleet.command(["runner", "-c", fleet.master.configDir, "jobs.lookup_jid", jid]);
  for (const text of ["b'\\xff\\x00'", "2024-01-02T03:04:05.000006", "<Constant.UNS>", "18446744073709551615"])
    expect(stdout).toContain(text);
  expect(Object.keys(await lookUp(jid))).toEqual(["1", "null", "true", "b'\\xfeA'"]);
  const { body } = await (await fleet.api.logIn()).get(`/jobs/${jid}`);
  expect(body.return[0].old1).toMatchObject({ 1: "b'\\xff\\x00'", null: "2024-01-02T03:04:05.000006" });
  for (const out of ["yaml", "raw", "txt"])
    expect((await fleet.run("old1", "odd.values", `--out=${out}`)).stdout).toContain("2024-01-02T");
});

test("a return that nests too deeply is stored as an error that says so", async () => {
  old.answer = () => packed(`${"91".repeat(400)}00`);
  expect((await fleet.results("old1", "odd.deep")).old1).toMatch(/The function ran.*nests deeper/);
});

test("scheduled returns are that schedule's jobs, once each, with their states counted", async () => {
  const result = { a: { result: null, changes: { x: 1 }, comment: "" }, b: { result: true, changes: {}, comment: "" } };
  const job = { jid: "req", fun: "state.apply", arg: [{ test: true }] };
  const fields = { schedule: "nightly", pid: 7, _stamp: "2024-01-02T03:04:05.000006" };
  for (const jid of ["req", "req", "20240102030405000006", "20240102030405000006", "nocache"])
    await old.sendReturn({ ...job, jid }, result, fields);
  await rig.hears(({ tag }) => tag === "salt/job/nocache/ret/old1");
  const jobs = await jobsOf("state.apply");
  expect(jobs).toHaveLength(2);
  expect(await rig.hears(({ jid }) => jid === jobs[0][0])).toMatchObject({ id: "old1", schedule: "nightly" });
  using operator = await Operator.of(fleet);
  const [{ states }] = await operator.outcomes(jobs[0][0]);
  expect(states).toEqual({ total: 2, failed: 0, changed: 0, pending: 1, isDryRun: true });
});

test("events come singly or in a list, and a beacon's fields are the event's own", async () => {
  expect(rig.events.filter(({ tag, id }) => tag === "salt/auth" && id === "old1")).toMatchObject([{ act: "accept" }]);
  await old.request("_minion_event", { tag: "minion_start", data: "up", pretag: null, grains: { os: "Windows" } });
  await old.request("_minion_event", {
    events: [
      { tag: "salt/beacon/old1/load/", data: { avg: 3 } },
      { tag: "a/b", data: 1 },
    ],
  });
  expect(await rig.hears(({ tag, id }) => tag === "minion_start" && id === "old1")).toMatchObject({
    grains: new Map([["os", "Windows"]]),
  });
  expect(await rig.hears(({ tag }) => tag === "salt/beacon/old1/load/")).toMatchObject({ id: "old1", avg: 3 });
  expect(await rig.hears(({ tag }) => tag === "a/b")).toMatchObject({ id: "old1", data: 1 });
});

test("both kinds of minion share the mine", async () => {
  const get = (fun) => old.request("_mine_get", { tgt: "*", tgt_type: "glob", fun });
  const kept = (allow_tgt_type) => ({ __saltmine_acl__: 1, __data__: "kept", allow_tgt: "old*", allow_tgt_type });
  expect(await old.request("_mine", { data: { word: "old", own: kept("glob") }, clear: false })).toBe(true);
  expect(await rig.refused("allow_tgt", () => old.request("_mine", { data: { bad: kept("x") } }))).toBe(false);
  await fleet.run("web1", "mine.send", "word", "mine_function=test.echo", "new");
  expect(await get("word")).toEqual({ old1: "old", web1: "new" });
  expect(await get("own,bad")).toEqual({ own: { old1: "kept" } });
  expect(await fleet.results("web1", "mine.get", "old1", "word,own")).toEqual({ web1: { word: { old1: "old" } } });
  await old.request("_mine_delete", { fun: "word" });
  expect(await get(["word", "own"])).toEqual({ word: { web1: "new" }, own: { old1: "kept" } });
  await old.request("_mine_flush");
  expect(await get("own")).toEqual({});
});

test("peers run what the settings allow, with arguments typed as on a command line", async () => {
  const call = { tgt: "web1", tgt_type: "glob", fun: "test.arg", arg: ["1", "a=2", "b=3"], no_parse: ["b"], ret: "" };
  const { jid, minions } = await old.request("minion_pub", call);
  expect(minions).toEqual(["web1"]);
  const { ret } = await until("the return", async () => (await old.request("pub_ret", { jid })).web1);
  expect(ret).toMatchObject({ args: [1], kwargs: { a: 2, b: "3" } });
  expect(await rig.refused("'peer'", () => old.request("minion_pub", { ...call, fun: "cmd.run" }))).toEqual({});
  expect(await old.request("minion_runner", { fun: "manage.present", arg: [] })).toEqual(["old1", "web1"]);
  expect(await rig.refused("'peer_run'", () => old.request("minion_runner", { fun: "jobs.active", arg: [] }))).toEqual(
    {},
  );
});

test("a pushed file lands in the minion's own folder, or nowhere", async () => {
  const push = (fields) => old.request("_file_recv", { path: ["etc", "x"], loc: 0, data: bytes([255, 1]), ...fields });
  const folder = `${fleet.master.root}/var/cache/saltbox/master/minions/old1`;
  for (const loc of [0, 2, 2]) expect(await push({ loc })).toBe(true);
  expect(await rig.refused("gap", () => push({ loc: 9 }))).toBe(false);
  expect(await rig.refused("file_recv_max_size", () => push({ size: 2_000_000 }))).toBe(false);
  expect(await rig.refused("cannot be written", () => push({ path: ["etc", "x", "y"] }))).toBe(false);
  for (const path of [["..", "x"], ["../x"], ["/x"], [], "x", ["a\0"]])
    expect(await rig.refused("plain names", () => push({ path }))).toBe(false);
  expect([...readFileSync(`${folder}/files/etc/x`)]).toEqual([255, 1, 255, 1]);
  expect(existsSync(`${folder}/x`)).toBe(false);
});
