// Pillar as a real master compiles it, and what minions and targets then see.
import { afterAll, beforeAll, expect, test } from "bun:test";
import { existsSync, mkdirSync, renameSync, symlinkSync } from "node:fs";
import { Fleet } from "../../support/fleet.ts";
import { byId, onWeb1 } from "./support.ts";

let fleet: Fleet;
const path = (name) => fleet.scratch.path(name);
const write = (name, text) => fleet.scratch.write(name, text);
const INVENTORY = `echo "host: $1"`;

beforeAll(async () => {
  const files = {
    "old/top.sls": "base: {'*': [app]}",
    "old/app.sls": "port: 1",
    "qa/top.sls": "qa: {'*': [app]}",
    "qa/app.sls": "stage: qa",
    "inventory.sh": INVENTORY,
    "tree/hosts/web1/token": "t0k\n",
    "salt/show.sls": "show: {test.nop: [name: 'port {{ pillar.port }}']}",
  };
  fleet = await Fleet.start({ minions: [], files });
  await fleet.master.stop();
  symlinkSync("old", path("pillar"));
  write("salt/mark.sls", `${path("mark")}: {file.managed: [contents: x]}`);
  fleet.master.configure({
    pillar_roots: { base: [path("pillar")], qa: [path("qa")] },
    ext_pillar: [{ cmd_yaml: `sh ${path("inventory.sh")} %s` }, { file_tree: { root_dir: path("tree") } }],
    ext_pillar_timeout: 3,
    gpg_keydir: path("gpg"),
  });
  await fleet.master.start();
  await Promise.all(["web1", "db1"].map((id) => fleet.addMinion(id).start()));
});
afterAll(async () => {
  if (existsSync(path("gpg"))) Bun.spawnSync(["gpgconf", "--homedir", path("gpg"), "--kill", "gpg-agent"]);
  await fleet[Symbol.asyncDispose]();
});

const value = async (...words) => (await onWeb1(fleet, ...words)).value;

test("files, environments and external sources merge, for each minion alone", async () => {
  expect(await fleet.results("*", "pillar.items")).toEqual({
    web1: { port: 1, stage: "qa", host: "web1", token: "t0k" },
    db1: { port: 1, stage: "qa", host: "db1" },
  });
  expect(await value("pillar.items", "pillarenv=qa")).toEqual({ stage: "qa", host: "web1", token: "t0k" });
  expect(await fleet.results("-I", "host:d*", "test.ping")).toEqual({ db1: true });
  expect(await fleet.results("-J", "token:t\\dk", "test.ping")).toEqual({ web1: true });
});

test.each([
  [2, ["saltutil.refresh_pillar"]],
  [3, ["state.apply", "show"]],
  [4, ["state.apply", "show", "saltenv=base"]],
])("every view has the edit to port %d after %j", async (port, words) => {
  write("old/app.sls", `port: {{ ${port} if grains.id == 'web1' else 0 }}`);
  await value(...words);
  expect(await fleet.results("-I", `port:${port}`, "pillar.get", "port")).toEqual({ web1: port });
  expect(await value("pillar.item", "port")).toEqual({ port });
  expect(await value("slsutil.renderer", "string=seen {{ pillar.port }}", "default_renderer=jinja")).toBe(
    `seen ${port}`,
  );
  expect(await value("pillar.items")).toMatchObject({ port });
});

test("an override lasts for its own job only", async () => {
  expect(byId(await value("state.apply", "show", "pillar={port: 99}")).show.name).toBe("port 99");
  expect(await value("pillar.get", "port")).not.toBe(99);
  expect((await fleet.run("-I", "port:99", "test.ping")).status).toBe(2);
});

test("a pillar template can list the fleet", async () => {
  write("old/app.sls", "fleet: {{ salt['minion.list']() | json }}");
  const keys = { minions: ["db1", "web1"], minions_pre: [], minions_rejected: [], minions_denied: [] };
  expect((await value("pillar.items")).fleet).toEqual(keys);
});

test.skipIf(!Bun.which("gpg"))("the master decrypts with its own keyring (needs gpg)", async () => {
  mkdirSync(path("gpg"), { mode: 0o700 });
  const gpg = (words, input = "") =>
    Bun.spawnSync(["gpg", "--homedir", path("gpg"), "--batch", ...words], { stdin: Buffer.from(input) }).stdout;
  gpg(["--passphrase", "", "--quick-generate-key", "saltbox", "future-default"]);
  const message = gpg(["--armor", "--encrypt", "--recipient", "saltbox"], "hunter2").toString();
  write("old/app.sls", `#!yaml|gpg\npassword: ${JSON.stringify(message)}`);
  expect((await value("pillar.items")).password).toBe("hunter2");
  expect(fleet.master.process.stderr).not.toContain("hunter2");
});

async function expectNoRun(cause) {
  const { status, value } = await onWeb1(fleet, "state.apply", "mark");
  const called = await fleet.minion("web1").call("state.apply", "mark");
  expect([status, called.status, existsSync(path("mark"))]).toEqual([1, 1, false]);
  for (const text of [value.join("\n"), called.stdout + called.stderr]) {
    expect(text).toMatch(cause);
    expect(text).not.toContain("s3cret");
  }
}

test.each([
  ["a: s3cret\n  b: [", /app.sls:2/],
  ["a: s3cret\nb: {{ {}['s3cret'] }}", /app.sls:2/],
  ["s3cret: 1\ns3cret: 2", /app.sls:2/],
])("a broken pillar file stops the run, and only the master's log quotes it: %j", async (text, cause) => {
  const mark = fleet.master.process.stderr.length;
  write("old/app.sls", text);
  await expectNoRun(cause);
  expect(fleet.master.process.stderr.slice(mark)).toContain("s3cret");
});

test.each([["echo s3cret >&2; exit 3"], ["sleep 600"]])("so does a source that runs %j", async (script) => {
  write("old/app.sls", "port: 1");
  write("inventory.sh", script);
  await expectNoRun(/cmd_yaml/).finally(() => write("inventory.sh", INVENTORY));
});

test("a tree that is swapped during 100 compiles is seen wholly old or wholly new", async () => {
  for (const age of ["old", "new"]) {
    write(`${age}/top.sls`, "base: {'*': [a, b, c]}");
    for (const name of "abc") write(`${age}/${name}.sls`, `${name}: ${age}`);
  }
  const compile = "{% set p = salt['pillar.items'](pillarenv='base') %}{{ p.a }}-{{ p.b }}-{{ p.c }} ";
  write("salt/many.sls", `seen: {test.nop: [name: '{% for _ in range(100) %}${compile}{% endfor %}']}`);
  let swaps = 0;
  const swapper = setInterval(() => {
    symlinkSync(swaps++ % 2 ? "old" : "new", path("next"));
    renameSync(path("next"), path("pillar"));
  }, 1);
  const run = await value("state.apply", "many").finally(() => clearInterval(swapper));
  expect(new Set(byId(run).seen.name.trim().split(" "))).toEqual(new Set(["old-old-old", "new-new-new"]));
});
