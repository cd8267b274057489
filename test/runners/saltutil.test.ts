// Runners from functions and templates, and runners of one's own.
import { expect, test } from "bun:test";
import { cpSync, rmSync } from "node:fs";
import { join } from "node:path";
import { Fleet } from "../support/fleet.ts";
import { recordedFunctions, runnerCommand } from "./support.ts";

const EXAMPLE = join(import.meta.dir, "../../docs/examples/extensions");

test("a pillar template looks up the fleet, and no job is made", async () => {
  const files = {
    "pillar/top.sls": "base: {'*': [peers]}",
    "pillar/peers.sls": `status: {{ salt.saltutil.runner('manage.status', tgt='web*') | json }}
keys: {{ salt['saltutil.wheel']('key.list', 'accepted')['return'].minions | json }}`,
  };
  await using fleet = await Fleet.start({ minions: ["web1", "web2"], files });
  await fleet.minion("web2").stop();
  expect(await fleet.runner("manage.down")).toEqual(["web2"]);
  const expected = { status: { up: ["web1"], down: ["web2"] }, keys: ["web1", "web2"] };
  expect(await fleet.results("web1", "pillar.items")).toEqual({ web1: expected });
  expect(await fleet.runner("pillar.show_pillar", "web1")).toEqual(expected);
  expect(await recordedFunctions(fleet)).toEqual(["test.ping", "pillar.items"]);

  fleet.scratch.write("pillar/peers.sls", "x: {{ salt.saltutil.runner('pillar.show_pillar') }}");
  expect((await runnerCommand(fleet, "pillar.show_pillar")).stderr).toContain("Does a pillar ask for itself?");
});

test("a minion acts as an operator only if its -c folder has the master's file", async () => {
  await using fleet = await Fleet.start();
  const call = async (...words) => (await fleet.results("web1", ...words)).web1;
  expect(await call("saltutil.runner", "manage.up")).toContain("only on the master's host");
  cpSync(`${fleet.master.configDir}/master`, `${fleet.minion("web1").configDir}/master`);

  expect(await call("saltutil.runner", "manage.up")).toEqual(["web1"]);
  expect(await call("saltutil.runner", "test.arg", "arg=[1, a=2]", "b=3")).toEqual({
    args: [1],
    kwargs: { a: 2, b: 3 },
  });
  expect(await call("saltutil.runner", "error.error", "arg=[Halted]")).toBe("ERROR: Halted");
  const jid = expect.stringMatching(/^\d{20}$/);
  expect(await call("saltutil.runner", "test.sleep", "s_time=0", "full_return=True")).toMatchObject({
    fun: "runner.test.sleep",
    jid,
    return: true,
    success: true,
  });
  expect(await call("saltutil.wheel", "key.accept", "web1")).toMatchObject({ jid, return: { minions: ["web1"] } });
  expect(await call("saltutil.wheel", "key.gen")).toMatchObject({
    success: false,
    return: expect.stringContaining("keydir"),
  });
  expect(
    await call("saltutil.cmd", "[web1, gone]", "test.echo", "[hi]", "tgt_type=list", "expect_minions=True"),
  ).toEqual({
    web1: { ret: "hi", retcode: 0, jid },
    gone: { ret: expect.stringContaining("Minion did not return"), retcode: 1, jid, failed: true },
  });
});

test("runners in _runners/ are synced, described and run as jobs", async () => {
  await using fleet = await Fleet.start({ files: { "salt/_runners/old.py": "" } });
  cpSync(EXAMPLE, fleet.scratch.path("salt"), { recursive: true });
  const complaint = async (...words) => (await runnerCommand(fleet, ...words)).stderr;
  expect(await complaint("flags.census", "x")).toContain("saltutil.sync_runners");
  expect(await complaint("old.go")).toContain("_runners/old.py is Python");
  expect(await complaint("saltutil.sync_runners", "bse")).toContain("There is no environment 'bse'");
  expect(await fleet.runner("saltutil.sync_all")).toEqual({
    grains: ["grains.role"],
    modules: ["modules.flags"],
    states: ["states.flags"],
    runners: ["runners.flags", expect.stringContaining("old.py is Python")],
  });
  expect((await runnerCommand(fleet, "--doc", "flags")).stdout).toContain("saltbox runner flags.census dark_mode");
  expect(await complaint("flags.census")).toContain("'name' is required");
  expect(await recordedFunctions(fleet)).toEqual([]);

  expect((await fleet.results("web1", "saltutil.sync_all")).web1).not.toHaveProperty("runners");
  const own = await fleet.results("web1", "flags.get", "dark_mode");
  expect(await fleet.runner("flags.census", "dark_mode")).toEqual(own);
  expect((await recordedFunctions(fleet)).slice(-2)).toEqual(["runner.flags.census", "flags.get"]);
  expect(await fleet.runner("salt.cmd", "sys.list_functions", "flags")).toContain("flags.get");

  fleet.scratch.write("salt/_runners/flags.ts", "\nexport const census = ;");
  await fleet.runner("saltutil.sync_runners");
  expect(await complaint("flags.census", "x")).toContain("_runners/flags.ts:2");
  expect((await runnerCommand(fleet, "--doc")).status).toBe(0);
  rmSync(fleet.scratch.path("salt/_runners"), { recursive: true });
  expect(await fleet.runner("saltutil.sync_runners")).toEqual(["runners.flags"]);
  expect(await complaint("flags.census", "x")).toContain("is not available");
});
