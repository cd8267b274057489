// The daemons as services: their configuration files, their logs, their status and how they stop.
import { expect, test } from "bun:test";
import { existsSync, readFileSync } from "node:fs";
import { Fleet } from "../support/fleet.ts";

const linesOf = (text: string) => text.trimEnd().split("\n");

test("Salt's files and .d folders work, with one warning for each key that is not acted on", async () => {
  await using fleet = await Fleet.start({ minions: [], files: { "extra/hello.sls": "hello: test.nop" } });
  await fleet.master.stop();
  fleet.scratch.write("master/etc/master.d/roots.conf", `file_roots:\n  dev:\n    - ${fleet.scratch.path("extra")}\n`);
  fleet.scratch.write("master/etc/master.d/tuning.conf", "# Tuning\r\nworker_threads: 20\r\nauto_acept: True");
  fleet.scratch.write("master/etc/master.d/tuning.conf.bak", "not: [yaml");
  await fleet.master.start();
  expect(linesOf(fleet.master.process.stderr).filter((line) => line.includes("WARNING"))).toEqual([
    expect.stringMatching(/tuning\.conf:2: saltbox does not act on the key 'worker_threads'\.$/),
    expect.stringMatching(/tuning\.conf:3: .* 'auto_acept'\. Did you mean 'auto_accept'\?$/),
  ]);

  const minion = fleet.addMinion("web1", { master: "127.0.0.1:4506", master_port: 4506, grains: { rack: 7 } });
  fleet.scratch.write("web1/etc/minion.d/env.conf", "saltenv: dev\n");
  fleet.scratch.write("web1/etc/grains", "roles:\n  - web\n");
  await minion.start();
  await minion.process.says(/key 'master_port'\. Its ports are link_port and join_port/);
  await minion.process.says(/name '127\.0\.0\.1:4506'\. Its ports are link_port and join_port/);
  expect(await fleet.results("web1", "grains.item", "rack", "roles")).toEqual({ web1: { rack: 7, roles: ["web"] } });
  expect(await fleet.run("web1", "state.apply", "hello")).toMatchObject({ status: 0, stderr: "" });
});

test("the log has levels, a JSON form and a file with a level of its own", async () => {
  const logging = { log_format: "json", log_level: "warning", log_file: "minion.log", log_level_logfile: "info" };
  await using fleet = await Fleet.start({ minion: { ...logging, strange: 1 } });
  const minion = fleet.minion("web1");
  expect((await fleet.run("web1", "cmd.run", "echo hunter2")).status).toBe(0);
  await minion.stop();

  const entries = (text: string) => linesOf(text).map((line) => JSON.parse(line));
  const warning = { time: expect.stringMatching(/^\d{4}-.*Z$/), level: "warning", message: expect.any(String) };
  expect(entries((await minion.process.finished).stderr)).toEqual([warning]);
  const file = readFileSync(`${minion.root}/minion.log`, "utf8");
  expect(entries(file)).toContainEqual(warning);
  expect(entries(file)).toContainEqual(expect.objectContaining({ message: "Connected to the master.", id: "web1" }));
  expect(file + fleet.master.process.stderr).not.toContain("hunter2");
  for (const line of linesOf(fleet.master.process.stderr)) expect(line).toMatch(/^\d{4}-\S+Z (INFO|WARNING) /);
});

test("the reason why a daemon did not start is in its log file, in the log's format", async () => {
  await using fleet = await Fleet.start({ minions: [] });
  const flags = ["--log-format=json", "--log-file", `${fleet.master.root}/second.log`];
  const { status, stderr } = await fleet.command(["master", "-c", fleet.master.configDir, ...flags]);
  expect([status, readFileSync(`${fleet.master.root}/second.log`, "utf8")]).toEqual([1, stderr]);
  expect(JSON.parse(stderr)).toMatchObject({ level: "critical", message: expect.stringContaining("already running") });
});

test.each(["SIGTERM", "SIGINT"])("%s stops each daemon cleanly, and a restart carries on", async (signal) => {
  await using fleet = await Fleet.start({ files: { "salt/hello.sls": "hello: test.nop" } });
  const minion = fleet.minion("web1");
  expect((await fleet.run("web1", "state.apply", "hello")).status).toBe(0);
  for (const daemon of [minion, fleet.master]) {
    expect(await daemon.stop(signal)).toBe(0);
    expect((await daemon.process.finished).stderr).not.toMatch(/ERROR|CRITICAL/);
    expect(existsSync(daemon.socketPath)).toBe(false);
  }
  await fleet.master.start();
  await minion.start();
  expect(await fleet.results("*", "test.ping")).toEqual({ web1: true });
});

test("status shows whichever daemon runs, and fails for one that was named and does not", async () => {
  await using fleet = await Fleet.start();
  const minion = fleet.minion("web1");
  const status = (daemon, ...words) => fleet.command(["status", "-c", daemon.configDir, "--out=json", ...words]);
  // Without a file of its own, the other side would be looked for in this machine's default folders.
  fleet.scratch.write("master/etc/minion", `root_dir: ${fleet.master.root}`);

  const onMaster = await status(fleet.master);
  expect([onMaster.status, Object.keys(onMaster.json())]).toEqual([0, ["master"]]);
  expect(onMaster.json().master).toMatchObject({ pid: fleet.master.process.pid, links: { connected: 1 } });
  expect((await status(minion, "minion")).json()).toMatchObject({ minion: { id: "web1", link: { connected: true } } });
  const both = await status(fleet.master, "master", "minion");
  expect([both.status, Object.keys(both.json())]).toEqual([1, ["master"]]);
  expect(both.stderr).toContain("No minion is running");

  await fleet.master.stop();
  await minion.process.says("was lost");
  expect((await status(minion, "minion")).json().minion.link).toMatchObject({
    connected: false,
    trouble: expect.stringContaining("master"),
  });
});
