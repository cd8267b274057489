// `saltbox migrate compare`, with a stand-in for salt-call whose low data each test writes.
import { describe, expect, test } from "bun:test";
import { chmodSync, readdirSync, readFileSync } from "node:fs";
import { differences } from "../../src/setup/migrate/compare/diff.ts";
import { dict, Float } from "../../src/value/value.ts";
import { SaltClient } from "../bridge/client.ts";
import { bridgeSettings } from "../bridge/salt.ts";
import { runProcess, runSaltbox, Scratch, saltbox } from "../support/binary.ts";
import { Fleet } from "../support/fleet.ts";

const low = (id, call, args = {}) => {
  const [state, fun] = call.split(".");
  return { state, name: id, __sls__: "a", __env__: "base", __id__: id, ...args, order: 1, fun };
};

class Host extends Scratch {
  constructor(sls, lowData, answers = {}, files = {}) {
    super({ "salt/tree/top.sls": "base: {'*': [a]}", "salt/tree/a.sls": sls, ...files });
    this.write("salt/minion", `root_dir: ${this.root}\ngrains: {role: db}`);
    const usual = { "config.get": "web1", "pillar.raw": { secret: "hunter2" }, master_opts: {} };
    this.write("salt/answers.json", JSON.stringify({ ...usual, "state.show_lowstate": lowData, ...answers }));
    const script = `#!/bin/sh\nexec ${process.execPath} ${import.meta.dir}/salt-call.ts "$@"\n`;
    chmodSync(this.write("bin/salt-call", script), 0o755);
  }

  compare(...words) {
    const env = { PATH: `${this.path("bin")}:${process.env.PATH}` };
    return runSaltbox(["migrate", "compare", `--from=${this.path("salt")}`, ...words], { env });
  }
}

describe("migrate compare on a host", () => {
  test("gives saltbox the host, the master's files, settings, pillar and mine, and leaves nothing behind", async () => {
    const sls = `a: {test.nop: [name: "<< pillar.secret >> << grains.role >> << salt['cmd.run']('echo hi') >>"]}
b: {test.nop: [name: << salt['mine.get']('*', 'x').db1 >>, require_in: [a]]}
c: {own.present: [name: << salt['own.answer']() >>x]}`;
    const lowData = [
      low("a", "test.nop", { name: "hunter2 db hi", require: [{ test: "b" }] }),
      low("b", "test.nop", { name: "mined", require_in: ["a"] }),
      low("c", "own.present", { name: "42x", __sls_included_from__: ["b"] }),
    ];
    const answers = {
      master_opts: { jinja_sls_env: { variable_start_string: "<<", variable_end_string: ">>" } },
      "mine.get": { db1: "mined" },
    };
    using host = new Host(sls, lowData, answers, {
      "salt/tree/_modules/own.ts": `import { defineFunction } from "saltbox";
        export const answer = defineFunction({ doc: "", args: {}, run: () => 42 });`,
      "salt/tree/_states/own.ts": `import { arg, defineState } from "saltbox";
        export const present = defineState({ doc: "", args: { name: arg.string("") }, observe() {}, plan() {} });`,
    });
    expect(await host.compare()).toEqual({ status: 0, stdout: "web1: the same, in 3 state(s)\n", stderr: "" });
    expect(readdirSync(host.path("var/cache/salt/minion"))).toEqual([]);
  });

  test("shows each difference, and what saltbox would refuse", async () => {
    const sls = `a: {test.nop: [name: {{ pillar.secret }}]}
b: {file.managed: [name: /b, context: {port: 80}]}
c: {cmd.run: [use_vt: True]}
d: own.present
e: {cmd.run: [name: {{ pillar.secret }}, no_log: True]}
new: test.nop`;
    const lowData = [
      low("b", "file.managed", { name: "/b", context: { port: "80" } }),
      low("c", "cmd.run", { use_vt: true }),
      low("d", "own.present"),
      low("a", "test.nop", { name: "other" }),
      low("e", "cmd.run", { no_log: true }),
      low("old", "test.nop"),
    ];
    using host = new Host(sls, lowData, {}, { "salt/tree/_states/own.py": "" });
    const { status, stdout } = await host.compare("--out=json");
    const found = JSON.parse(stdout).hosts[0].differences.map((one) => [
      one.kind,
      one.state,
      one.argument,
      one.salt,
      one.saltbox,
    ]);
    expect(status).toBe(1);
    expect(found).toEqual([
      ["argument", "file.managed: b", "context:port", "'80'", "80"],
      ["argument", "test.nop: a", "name", "'other'", "'hunter2'"],
      ["order", "test.nop: a", null, "number 4, after own.present: d", "first"],
      ["argument", "cmd.run: e", "name", "(hidden by no_log)", "(hidden by no_log)"],
      ["only-salt", "test.nop: old", "name", "'old'", null],
      ["only-saltbox", "test.nop: new", "name", null, "'new'"],
      ["refused", "cmd.run: c", null, null, expect.stringMatching(/^a.sls:3: .*use_vt/)],
      ["refused", "own.present: d", null, null, expect.stringMatching(/^a.sls:4: There is no state 'own.present'/)],
    ]);
    expect((await host.compare()).stdout).toContain(
      "  file.managed: b (a)\n    context:port\n      Salt:    '80'\n      saltbox: 80\n",
    );
  });

  test.each([
    ["saltbox cannot compile", "#!py", [], {}, 1, "needs Python"],
    ["Salt cannot compile", "", ["Rendering SLS failed"], {}, 2, "Salt cannot compile the highstate:\n  Rendering SLS"],
    [
      "salt-call ends within a render",
      "{{ salt['mine.get']('*', 'x') }}",
      [],
      { "mine.get": "exit" },
      2,
      "It said: The master hung up.",
    ],
  ])("says so when %s", async (_, sls, lowData, answers, status, text) => {
    using host = new Host(sls, lowData, answers);
    expect(await host.compare()).toMatchObject({ status, stdout: expect.stringContaining(text) });
    expect(readdirSync(host.path("var/cache/salt/minion"))).toEqual([]);
  });

  test("says so when there is no salt-call", async () => {
    using host = new Host("", []);
    expect(await host.compare("--salt-call=nosuch")).toMatchObject({
      status: 2,
      stdout: expect.stringContaining("no nosuch"),
    });
  });
});

test("values differ by type and by the order of keys, and a long one is shown where it differs", () => {
  const between = (theirs, ours) =>
    differences([dict({ x: theirs })], [dict({ x: ours })]).map(({ argument, salt, saltbox }) => [
      argument,
      salt,
      saltbox,
    ]);
  expect(between(1, new Float(1))).toEqual([["x", "1", "1.0"]]);
  expect(between(new Map([[new Float(1.5), 1]]), new Map([[new Float(1.5), 1]]))).toEqual([]);
  expect(between([1], [true])).toEqual([["x:0", "1", "True"]]);
  expect(between(null, undefined)).toEqual([["x", "None", null]]);
  expect(between(dict({ a: 1, b: 2 }), dict({ b: 2, a: 1 }))).toEqual([
    ["x (the order of its keys)", "['a', 'b']", "['b', 'a']"],
  ]);
  const [[, salt]] = between(`${"a".repeat(9000)}X${"a".repeat(9000)}`, "a".repeat(18001));
  expect(salt).toMatch(/^…a{100}Xa{199}…$/);
});

test("migrate compare on the master has each Salt minion compare, and accounts for every host", async () => {
  const ports = bridgeSettings();
  // The master checks only that it serves an executable, so the minions run the program under test in its place.
  const served = readFileSync("/bin/true");
  const program = `#!/bin/sh\nexec ${saltbox.join(" ")} "$@"\n`;
  await using fleet = await Fleet.start({
    minions: ["moved"],
    master: { ...ports, log_level: "trace" },
    files: { "salt/saltbox": served },
  });
  await using client = new SaltClient(fleet, ports);
  using host = new Host("a: {test.nop: [name: {{ pillar.secret }}]}", [low("a", "test.nop")]);
  const answer = async ({ fun, arg: [first, keywords] }) => {
    if (fun === "grains.item") return { kernel: "Linux", cpuarch: process.arch === "x64" ? "x86_64" : "aarch64" };
    if (fun === "config.get") return first === "conf_file" ? host.path("salt/minion") : "";
    if (fun === "grains.get") return host.path("bin/python3");
    if (fun === "cmd.which_bin") return first[0];
    if (fun === "cp.cache_file") return host.write("saltbox", program);
    if (fun === "file.get_hash") return Bun.SHA256.hash(served, "hex");
    if (fun === "file.set_mode") return chmodSync(first, 0o700) ?? "0700";
    expect(keywords).toMatchObject({ output_loglevel: "quiet" });
    const { status, stdout, stderr } = await runProcess(["sh", "-c", first]);
    return { retcode: status, stdout, stderr };
  };
  await client.join("web1", { answer });
  await client.minion("away").signIn();
  await client.join("win", { answer: ({ fun }) => fun === "grains.item" && { kernel: "Windows" } });
  const compare = (...words) =>
    fleet.command(["migrate", "compare", "-c", fleet.master.configDir, "--source=salt://saltbox", ...words]);

  const { status, stdout } = await compare("*", "--out=json");
  expect(status).toBe(2);
  expect(JSON.parse(stdout).hosts).toMatchObject([
    { id: "away", result: "error", error: "The host is not connected." },
    { id: "moved", result: "moved" },
    { id: "web1", result: "different", differences: [{ salt: "'a'", saltbox: "'hunter2'" }] },
    { id: "win", result: "error", error: expect.stringContaining("only on Linux") },
  ]);
  expect(await compare("-L", "moved,web1")).toMatchObject({ status: 1 });
  expect(await compare("nobody")).toMatchObject({ status: 2, stderr: expect.stringContaining("No minion matched") });
  expect(fleet.master.process.stderr).not.toContain("hunter2");
});
