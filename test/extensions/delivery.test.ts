// Extensions reach a minion, change and go, with and without a master. The tree is the example in the docs.
import { expect, test } from "bun:test";
import { cpSync, existsSync, readFileSync, rmSync } from "node:fs";
import { resolve } from "node:path";
import { Fleet } from "../support/fleet.ts";
import { extension, Host, returning } from "./host.ts";

const EXAMPLE = resolve(import.meta.dir, "../../docs/examples/extensions");
const DARK_MODE = "flags_|-dark_mode_|-dark_mode_|-present";

test("the first highstate delivers the example, and is chosen by its grain", async () => {
  await using fleet = await Fleet.start({ minions: [] });
  cpSync(EXAMPLE, fleet.scratch.path("salt"), { recursive: true });
  const folder = fleet.scratch.path("flags");
  const minion = fleet.addMinion("web1", { flags: { folder } });
  await minion.start();
  const run = async (...words) => (await fleet.results("web1", ...words)).web1;

  expect((await run("state.apply", "test=True"))[DARK_MODE]).toMatchObject({ result: null });
  expect(existsSync(folder)).toBe(false);
  expect((await run("state.apply"))[DARK_MODE]).toMatchObject({ result: true, changes: { old: null, new: "beta" } });
  expect((await run("state.apply"))[DARK_MODE]).toMatchObject({ result: true, comment: "dark_mode is beta." });
  expect(await fleet.results("-G", "role:web", "flags.list")).toEqual({ web1: ["dark_mode"] });
  expect(await run("saltutil.list_extmods")).toEqual({ grains: ["role"], modules: ["flags"], states: ["flags"] });

  for (const kind of ["modules", "states", "grains"]) rmSync(fleet.scratch.path(`salt/_${kind}`), { recursive: true });
  const removed = { grains: ["grains.role"], modules: ["modules.flags"], states: ["states.flags"] };
  expect(await run("saltutil.sync_all")).toEqual(removed);
  expect(await run("flags.list")).toStartWith("'flags.list' is not available.");
  expect(await run("grains.get", "role")).toBe("");
});

test("grains are computed by jobs, and outlive a restart and a file that breaks", async () => {
  const files = { "salt/_grains/own.ts": extension(returning("own", "{ computed_by: process.pid }")) };
  await using fleet = await Fleet.start({ files });
  const minion = fleet.minion("web1");
  const run = async (...words) => (await fleet.results("web1", ...words)).web1;
  expect(await run("saltutil.sync_grains")).toEqual(["grains.own"]);
  const first = await run("grains.get", "computed_by");
  expect([typeof first, first === minion.process.pid]).toEqual(["number", false]);

  await run("saltutil.refresh_grains");
  const second = await run("grains.get", "computed_by");
  expect(second).not.toBe(first);

  fleet.scratch.write("salt/_grains/own.ts", "\n}");
  expect(await run("saltutil.sync_grains")).toEqual(["grains.own", expect.stringContaining("_grains/own.ts:2: ")]);
  await minion.stop();
  await minion.start();
  expect(await fleet.results("-G", `computed_by:${second}`, "test.ping")).toEqual({ web1: true });
});

test("each kind and environment is delivered when it is asked for", async () => {
  using host = new Host({
    "salt/_modules/own.ts": extension(returning("get", '"base"')),
    "salt/_states/own.ts": "",
    "dev/_modules/own.ts": extension(returning("get", '"dev"')),
    "salt/use.sls": "{{ salt.own.get() }}: test.nop",
  });
  host.write("etc/minion.d/dev.conf", `file_roots: {dev: [${host.path("dev")}]}`);
  expect(Object.values(await host.call("state.apply", "use", "sync_mods=modules"))).toMatchObject([{ name: "base" }]);
  expect(await host.call("saltutil.sync_all")).toEqual({ grains: [], modules: [], states: ["states.own"] });
  expect(await host.call("saltutil.sync_modules", "base,dev")).toEqual(["modules.own"]);
  expect((await host.run("saltutil.sync_all", "bsae")).stderr).toContain("There is no environment 'bsae'.");
  expect(await host.call("own.get")).toBe("dev");
  expect(await host.call("saltutil.list_extmods")).toEqual({ modules: ["own"], states: ["own"] });
});

test("a grain from base can pick another environment, whose extensions come in the same run", async () => {
  using host = new Host({
    "salt/top.sls": "dev: {'G@stage:dev': [use]}",
    "salt/_grains/stage.ts": extension(returning("stage", '{ stage: "dev" }')),
    "dev/_modules/own.ts": extension(returning("get", '"dev"')),
    "dev/use.sls": "{{ salt.own.get() }}: test.nop",
  });
  host.write("etc/minion.d/dev.conf", `file_roots: {dev: [${host.path("dev")}]}`);
  for (const _ of ["first", "second"]) {
    expect(Object.values(await host.call("state.apply"))).toMatchObject([{ name: "dev", result: true }]);
  }
});

test("a job that syncs sees the new code at once", async () => {
  const version = (text) => extension(returning("get", `"${text}"`));
  using host = new Host({ "salt/_modules/own.ts": version("old") });
  await host.call("saltutil.sync_modules");
  host.write("salt/_modules/own.ts", version("new"));
  host.write("salt/t.jinja", "{{ [salt.own.get(), salt.saltutil.sync_modules(), salt.own.get()] | tojson }}");
  expect(await host.call("slsutil.renderer", "salt://t.jinja")).toEqual(["old", ["modules.own"], "new"]);
});

test("a highstate reports a Python file, and stores nothing when there are no extensions", async () => {
  using host = new Host({ "salt/top.sls": "base: {'*': [a]}", "salt/a.sls": "a: test.nop" });
  await host.call("state.apply");
  expect(existsSync(host.path("root/var/cache/saltbox/minion/extmods"))).toBe(false);
  host.write("salt/_grains/old.py", "");
  expect(Object.values(await host.call("state.apply"))).toMatchObject([
    { result: true, warnings: [expect.stringContaining("_grains/old.py is Python")] },
  ]);
});

test("the page of extensions shows the example's state as it is", () => {
  const page = readFileSync(resolve(EXAMPLE, "../../extensions.md"), "utf8");
  expect(page).toContain(readFileSync(resolve(EXAMPLE, "_states/flags.ts"), "utf8"));
});
