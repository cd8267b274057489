// The runners about files, pillar, events and execution functions, and how the command treats their jobs.
import { expect, test } from "bun:test";
import { mkdirSync, symlinkSync } from "node:fs";
import { Fleet, until } from "../support/fleet.ts";
import { canMount, SmallDisk } from "../support/small-disk.ts";
import { recordedFunctions, runnerCommand } from "./support.ts";

const files = {
  "salt/web/init.sls": "",
  "pillar/top.sls": "base:\n  '*': [common]\n  'role:db': [{match: grain}, db]\n  'T@tier:gold': [gold]\n",
  "pillar/common.sls": "who: {{ grains.id }}",
  "pillar/db.sls": "db: true",
  "pillar/gold.sls": "gold: true",
};

test("look-ups work with no master running, and a job says that it needs one", async () => {
  await using fleet = await Fleet.start({ minions: [], files });
  await fleet.master.stop();
  mkdirSync(fleet.scratch.path("salt/web/empty"));
  symlinkSync("web/init.sls", fleet.scratch.path("salt/link"));
  const cases: [string, unknown][] = [
    ["fileserver.envs", ["base"]],
    ["fileserver.file_list", ["link", "web/init.sls"]],
    ["fileserver.dir_list backend=roots", ["web", "web/empty"]],
    ["fileserver.empty_dir_list", ["web/empty"]],
    ["fileserver.symlink_list", { link: "web/init.sls" }],
    ["fileserver.update", true],
    ["pillar.show_pillar db1 role=db", { who: "db1", db: true }],
    ["pillar.show_top", { base: { "*": ["common"], "role:db": [{ match: "grain" }, "db"], "T@tier:gold": ["gold"] } }],
    ["config.get file_roots:base:0", fleet.scratch.path("salt")],
    ["config.get no:such 7", 7],
    ["test.arg 1 a=b __c=d", { args: [1], kwargs: { a: "b" } }],
  ];
  for (const [line, expected] of cases) expect(await fleet.runner(...line.split(" ")), line).toEqual(expected);
  expect((await runnerCommand(fleet, "test.stdout_print")).stdout).toBe("foo\nbar\n");
  expect((await runnerCommand(fleet, "fileserver.update", "gitfs")).stderr).toContain("the only backend");
  expect(await runnerCommand(fleet, "salt.cmd", "test.ping")).toMatchObject({
    status: 1,
    stderr: expect.stringContaining("No master is running"),
  });
});

test("show_pillar gives what the minion gets, from its stored grains and labels", async () => {
  await using fleet = await Fleet.start({ files, minion: { grains: { role: "db" } } });
  await fleet.runner("labels.set", "web1", "tier=gold");
  const { web1 } = await fleet.results("web1", "pillar.items");
  expect(web1).toEqual({ who: "web1", db: true, gold: true });
  expect(await fleet.runner("pillar.show_pillar", "web1")).toEqual(web1);
  expect(await fleet.runner("pillar.show_pillar", "web1", "role=web")).toEqual({ who: "web1", gold: true });
  fleet.scratch.write("pillar/db.sls", "\n{{ nothing }}");
  expect(await runnerCommand(fleet, "pillar.show_pillar", "web1")).toMatchObject({
    status: 1,
    stderr: expect.stringContaining("db.sls:2"),
  });
});

test("salt.cmd runs on the master, and salt.execute on minions", async () => {
  await using fleet = await Fleet.start({ minions: ["web1", "web2"], files, master: { id: "hq" } });
  expect(await fleet.runner("salt.cmd", "pillar.get", "who", "default=none")).toBe("none");
  expect(await fleet.runner("salt.cmd", "pillar.get", "who", "with_pillar=True")).toBe("hq");
  expect((await runnerCommand(fleet, "salt.cmd", "cmd.run", "exit 3")).status).toBe(3);

  await fleet.minion("web2").stop();
  const ran = await runnerCommand(fleet, "--out=json", "salt.execute", "web*", "test.kwarg", "[a=1]", "kwarg={b: 2}");
  expect(ran.json()).toEqual({ web1: expect.objectContaining({ a: 1, b: 2 }), web2: false });
  expect(ran.status).toBe(1);
});

test("event.send fires an event, but none of the master's own", async () => {
  await using fleet = await Fleet.start({ minions: [] });
  const listener = fleet.background(["runner", "-c", fleet.master.configDir, "state.event", "app/*", "count=1"]);
  await until("the event", async () => (await fleet.runner("event.send", "app/x", "{n: 1}")) && listener.stdout !== "");
  expect((await listener.finished).stdout).toMatch(/^app\/x\t\{"n": 1, /);
  expect((await runnerCommand(fleet, "event.send", "salt/key")).stderr).toContain("reserved");
});

test("the command refuses a wrong call before it is a job, and reports a job's end", async () => {
  await using fleet = await Fleet.start({ minions: [] });
  for (const [words, message] of [
    [["test.sleep", "soon"], "Wrong arguments for test.sleep"],
    [["--async", "test.sleep", "s_tim=1"], "s_time"],
    [["wheel.key.acept", "x"], "wheel.key.accept"],
    [["--out=jsn", "test.sleep"], "json"],
  ] as const) {
    const { status, stderr } = await runnerCommand(fleet, ...words);
    expect(stderr).toContain(message);
    expect(status).not.toBe(0);
  }
  expect(await recordedFunctions(fleet)).toEqual([]);

  const failing = ["error.error", "Halted", "red"];
  expect(await runnerCommand(fleet, ...failing)).toMatchObject({ status: 1, stdout: "ERROR: Halted: red\n" });
  expect(await runnerCommand(fleet, "--quiet", ...failing)).toMatchObject({
    status: 1,
    stdout: "",
    stderr: "ERROR: Halted: red\n",
  });
  expect(await runnerCommand(fleet, "--quiet", "test.sleep", "0")).toMatchObject({ status: 0, stdout: "", stderr: "" });
  expect(await fleet.runner("-t", "77", "salt.cmd", "config.get", "timeout")).toBe(77);

  const { stdout, stderr } = await runnerCommand(fleet, "--async", "wheel.key.list_all");
  expect(stderr).toBe(`This execution is running under tag salt/wheel/${/\d{20}/.exec(stdout)[0]}\n`);
});

test("progress is shown as it comes, and Ctrl-C ends the runner", async () => {
  await using fleet = await Fleet.start({ minions: [] });
  const command = fleet.background(["runner", "-c", fleet.master.configDir, "test.stream"]);
  await command.says(/Runner is \d+% done/);
  command.signal("SIGINT");
  const { status, stderr } = await command.finished;
  expect(status).toBe(1);
  await fleet.reaches(/\d{20}/.exec(stderr)[0], "the master", "cancelled");
});

test.skipIf(!canMount)("with a full store, jobs are refused and look-ups go on (needs root)", async () => {
  await using fleet = await Fleet.start({ minions: [] });
  await fleet.master.stop();
  await using disk = await SmallDisk.under(fleet.master, 8 * 1024 * 1024);
  await fleet.master.start();
  disk.fill();
  expect(await runnerCommand(fleet, "test.sleep", "0")).toMatchObject({
    status: 1,
    stderr: expect.stringContaining("the disk is full"),
  });
  expect(await fleet.runner("wheel.key.list", "accepted")).toEqual({ minions: [] });
  disk.free();
  await until("room for a job", async () => (await runnerCommand(fleet, "test.sleep", "0")).status === 0);
});
