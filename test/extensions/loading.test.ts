// What an extension can do, and what becomes of one that is wrong.
import { afterAll, beforeAll, expect, test } from "bun:test";
import { chmodSync, existsSync, readdirSync, readFileSync } from "node:fs";
import { runSaltbox, Scratch } from "../support/binary.ts";
import { extension, Host, returning } from "./host.ts";

const planning = (name: string, plan: string) =>
  `export const ${name} = defineState({ doc: "Test.", args: {}, observe: () => 0, plan: (args) => ${plan} });`;

const changing = (step: string) => `change([${step}], { made: true }, { pending: "Would.", done: "Did." })`;

/** The call, its file, and how the complaint starts. */
const BROKEN = [
  ["syntax.f", extension("\nconst x = ;"), "_modules/syntax.ts:3: Unexpected ;"],
  ["errors.f", "const a = ;\nconst b = ;", "_modules/errors.ts:1: "],
  ["throws.f", 'type A = 1;\n\nthrow new Error("At load.");', "_modules/throws.ts:3: At load."],
  ["plain.f", "\nexport function f() {}", "_modules/plain.ts:2: 'f' is not made by defineFunction"],
  ["whole.f", "\nexport default {};", "_modules/whole.ts:2: A default export cannot be called"],
  ["unknown.f", '\nimport { nope } from "saltbox";\nnope();', "_modules/unknown.ts:2: Export named 'nope' not found"],
  ["absent.f", '\nimport "./_absent.ts";', "_modules/absent.ts:2: Cannot find module './_absent.ts'"],
  ["npm.f", '\nimport "not-on-this-host";', "_modules/npm.ts:2: Cannot find"],
  ["user.f", 'import "./syntax.ts";', "_modules/user.ts did not load: _modules/syntax.ts:3: "],
  ["bare.f", extension('export const f = defineFunction({ doc: "" });'), "_modules/bare.ts:2: defineFunction, at"],
  ["waits.f", "await 1;", "_modules/waits.ts"],
  ["late.f", extension(returning("f", "Promise.reject(1)")), "_modules/late.ts:2: Extensions are synchronous"],
  ["dated.f", extension(returning("f", "new Date()")), "_modules/dated.ts:2: A Date is not data"],
  ["ring.f", extension(`const a = []; a.push(a);\n${returning("f", "a")}`), "_modules/ring.ts:3: The data is nested"],
  ["bug.f", extension(returning("f", "\ncontext.no.such")), "_modules/bug.ts:3: undefined is not an object"],
];

const host = new Host({
  ...Object.fromEntries(BROKEN.map(([call, text]) => [`salt/_modules/${call.split(".")[0]}.ts`, text])),
  "salt/_modules/long.ts": extension(returning("f", `"${"x".repeat(100_000)}".length`)),
  "salt/_modules/old.py": "def f(): pass",
  "salt/_modules/test.ts": "throw 1;",
  "salt/_modules/lib/words.ts": 'export const word: string = "shared";',
  "salt/_modules/hashutil.ts": extension(returning("md5_digest", '"replaced"')),
  "salt/_modules/good.ts": `\ufeff${extension(`
    import { createHash } from "node:crypto";
    import { hostname } from "node:os";
    import { word } from "./lib/words.ts";
    export const echo = defineFunction({
      doc: "Return the arguments.",
      args: { count: arg.integer("A number.").default(2), kwargs: arg.extra("Others.") },
      run: ({ count, kwargs }) => ({ count, kwargs, twice: kwargs.get("half") * 2 }),
    });
    ${returning("all", '[word, context.pillar().get("a"), context.call("test.echo", ["x"]), query(["echo", "$a"])]')}
    ${returning("node", '[createHash("md5").digest("hex").length, typeof hostname(), new URL("http://a/b").host]')}
  `).replaceAll("\n", "\r\n")}`,
  "salt/_states/own.ts": extension(
    [
      planning("made", changing('{ op: "tool", argv: ["touch", "--", args.name] }')),
      planning("relative", changing('{ op: "remove", path: "here" }')),
      planning("salty", "({ result: true })"),
      planning("refusing", 'refuse("No.")'),
    ].join("\n"),
  ),
  "salt/_states/torn.ts": "\n}",
  "salt/_states/old.py": "",
  "pillar/top.sls": "base: {'*': [a]}",
  "pillar/a.sls": "a: 1",
});
let synced: Record<string, string[]>;

beforeAll(async () => {
  synced = await host.call("saltutil.sync_all");
});
afterAll(() => host[Symbol.dispose]());

test("a sync names what it will not run", () => {
  expect(synced.modules.slice(-2)).toEqual([
    expect.stringContaining("_modules/old.py is Python"),
    expect.stringContaining("_modules/test.ts is not loaded"),
  ]);
});

test.each([...BROKEN, ["old.f", "", "_modules/old.py is Python"]])("%s says what is wrong", async (call, _, start) => {
  const { status, stderr } = await host.run(call);
  expect(stderr).toStartWith(`Error running '${call}': ${start}`);
  expect(stderr).not.toContain(host.root);
  expect(status).toBe(1);
});

test("sound extensions and built-in functions work beside the broken ones", async () => {
  host.write(
    "salt/calls.jinja",
    `{{ [salt.good.all(), salt.good.node(), salt['good.echo'](half=0.25), salt.test.ping(),
         salt.hashutil.md5_digest(), salt.hashutil.base64_b64encode('a'), 'good.other' in salt] | tojson }}`,
  );
  expect(await host.call("slsutil.renderer", "salt://calls.jinja")).toEqual([
    ["shared", 1, "x", { retcode: 0, stdout: "$a", stderr: "" }],
    [32, "string", "a"],
    { count: 2, kwargs: { half: 0.25 }, twice: 0.5 },
    true,
    "replaced",
    "YQ==",
    false,
  ]);
});

test("arguments are checked and documented as built-in ones are", async () => {
  expect((await host.run("good.echo", "many")).stderr).toContain("'count' must be a whole number, not 'many'.");
  expect((await host.call("sys.doc", "good"))["good.echo"]).toContain("count (default 2)");
  expect(await host.call("sys.list_state_functions", "own")).toContain("own.made");
});

test("a broken state fails alone, and a sound one also runs in parallel", async () => {
  const states = ["own.relative", "own.salty", "own.refusing", "torn.any", "old.any"];
  const made = `${host.path("made")}: {own.made: [{parallel: true}]}`;
  host.write("salt/all.sls", [...states.map((state) => `${state}: ${state}`), made].join("\n"));
  const results = Object.values(await host.call("state.apply", "all"));
  expect(results.map(({ result, comment }) => [result, comment])).toEqual([
    [false, "_states/own.ts:3: The steps, at '0.path': It must be an absolute path."],
    [false, expect.stringContaining("_states/own.ts:4: 'plan' must return")],
    [false, "No."],
    [false, expect.stringContaining("_states/torn.ts:2: ")],
    [false, expect.stringContaining("_states/old.py is Python")],
    [true, "Did."],
  ]);
  expect(existsSync(host.path("made"))).toBe(true);
});

test("code is not loaded from a cache that others can write to", async () => {
  const folder = host.path("root/var/cache/saltbox/minion/extmods");
  chmodSync(folder, 0o777);
  const { stderr } = await host.run("good.all");
  chmodSync(folder, 0o700);
  expect(stderr).toContain(`Other users can write to ${folder}`);
});

test.skipIf(!process.env.SALTBOX_BIN)("the current folder cannot stand in for what an extension imports", async () => {
  using folder = new Scratch({
    "foreign.js": 'console.log("foreign code")',
    "node_modules/saltbox/index.js": 'require("../../foreign.js")',
    "node_modules/not-on-this-host/index.js": 'require("../../foreign.js")',
    "tsconfig.json": JSON.stringify({ compilerOptions: { paths: { "*": ["./foreign.js"] } } }),
    "bunfig.toml": 'preload = ["./foreign.js"]',
  });
  const call = (name) => runSaltbox(["call", "--local", "-c", host.path("etc"), name], { cwd: folder.root });
  expect(await call("good.all")).toMatchObject({ status: 0, stdout: expect.not.stringContaining("foreign") });
  expect(await call("npm.f")).toMatchObject({ status: 1, stdout: "" });
});

test.skipIf(!process.env.SALTBOX_BIN)("no compiled code is kept in the home folder", async () => {
  using home = new Scratch();
  const env = { HOME: home.root, XDG_CACHE_HOME: home.root, BUN_RUNTIME_TRANSPILER_CACHE_PATH: home.root };
  const { stdout } = await runSaltbox(["call", "--local", "-c", host.path("etc"), "long.f"], { env });
  expect(stdout).toContain("100000");
  expect(readdirSync(home.root)).toEqual([]);
});

test("lint runs no extension, and does not miss what they declare", async () => {
  using tree = new Scratch({
    "_modules/own.ts": 'console.log("It ran.");',
    "_states/own.ts": 'console.log("It ran.");',
    "a.sls": "a: {own.made: [{size: '{{ salt.own.size() }}'}]}",
  });
  const { status, stdout } = await runSaltbox(["lint", tree.root]);
  expect(stdout).toContain("A template calls own.size. Lint does not run it");
  expect(stdout).not.toMatch(/It ran|lacks/);
  expect(status).toBe(0);
});

test("`saltbox types` prints the declarations", async () => {
  const declarations = readFileSync(`${import.meta.dir}/../../src/modules/extensions/saltbox.d.ts`, "utf8");
  expect(await runSaltbox(["types"])).toEqual({ status: 0, stdout: declarations, stderr: "" });
});
