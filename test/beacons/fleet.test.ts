// Beacons as an operator meets them: a master, a minion and the binary's commands.
import { expect, test } from "bun:test";
import { chmodSync, existsSync, readFileSync, writeFileSync } from "node:fs";
import { Fleet, until } from "../support/fleet.ts";
import { listen } from "./support.ts";

const BEACON = "salt/beacon/web1/";

const beaconProcesses = (fleet) =>
  fleet.descendants().filter((pid) => {
    try {
      return readFileSync(`/proc/${pid}/cmdline`, "utf8").endsWith("\0beacons\0");
    } catch {
      return false;
    }
  });

test("each kind fires from the configuration or the pillar, and a bad one costs only itself", async () => {
  const files = {
    "pillar/top.sls": "base: {'*': [watch]}",
    "pillar/watch.sls": "beacons: {memusage: [percent: 0%], typo: [beacon_module: lod]}",
  };
  await using fleet = await Fleet.start({ minions: [], files });
  const events = await listen(fleet);
  const beacons = {
    diskusage: [{ "/": "0%" }, { run_once: true }],
    load: [{ averages: { "1m": [9000, 9001] } }],
    off: [{ beacon_module: "status" }, { enabled: false }],
    ps: [{ processes: { "no-such": "stopped" } }],
    service: [{ services: { "no-such": { onchangeonly: true } } }],
    status: [{ loadavg: ["1-min"] }],
    broken: "text",
  };
  const minion = fleet.addMinion("web1", { beacons, loop_interval: 0.2 });
  await minion.start();
  const first = (name) => until(`${name}\n${minion.process.stderr}`, () => events(`${BEACON}${name}/`)[0]);
  const [id, number] = ["web1", expect.any(Number)];
  expect(await first("diskusage")).toMatchObject({ tag: `${BEACON}diskusage/`, id, diskusage: number, mount: "/" });
  expect(await first("memusage")).toMatchObject({ id, memusage: number });
  expect(await first("load")).toMatchObject({ id, "1m": number, "5m": number, "15m": number });
  expect(await first("ps")).toMatchObject({ id, "no-such": "Stopped" });
  expect(await first("service")).toMatchObject({ tag: `${BEACON}service/no-such`, "no-such": { running: false } });
  expect(await first("status")).toMatchObject({
    tag: expect.stringMatching(/status\/\d{4}-.*\.\d{6}$/),
    data: { loadavg: { "1-min": number } },
  });
  await minion.process.says(/left out. A definition must be a list.*beacon=broken/);
  await minion.process.says(/no kind of beacon 'lod'.*beacon=typo/);
  await until("more readings", () => events(`${BEACON}load`).length > 2);
  expect(["off", "diskusage", "service"].map((name) => events(BEACON + name).length)).toEqual([0, 1, 1]);
  expect((await fleet.results("web1", "beacons.delete", "memusage")).web1).toEqual({
    comment: "Beacon memusage comes from the pillar. Change it there.",
    result: false,
  });

  fleet.scratch.write("pillar/watch.sls", "beacons: {later: [beacon_module: memusage, percent: 0]}");
  await fleet.run("web1", "saltutil.refresh_pillar");
  await first("later");
  await minion.stop("SIGKILL");
  await until("the beacons to end with their minion", () => beaconProcesses(fleet).length === 0);
});

test("a running minion follows edits, and its events outlast a killed process and an absent master", async () => {
  await using fleet = await Fleet.start({ files: { f: "", "d/old": "" } });
  const [minion, path] = [fleet.minion("web1"), fleet.scratch.path("f")];
  const ask = async (...words) => (await fleet.results("web1", ...words)).web1;
  const events = await listen(fleet);
  expect(beaconProcesses(fleet)).toEqual([]);
  const files = { [path]: {}, [fleet.scratch.path("d")]: {} };
  expect(await ask("beacons.add", "inotify", JSON.stringify([{ files }]))).toEqual({
    comment: "Added beacon: inotify.",
    result: true,
  });
  writeFileSync(path, "1");
  expect(await until("the event", () => events(BEACON)[0])).toEqual({
    _stamp: expect.any(String),
    _uuid: expect.any(String),
    tag: `${BEACON}inotify/${path}`,
    id: "web1",
    path,
    change: "IN_MODIFY",
  });

  await ask("beacons.disable");
  await until("the process to end", () => beaconProcesses(fleet).length === 0);
  await minion.call("--local", "beacons.enable");
  const [pid] = beaconProcesses(fleet);
  process.kill(pid, "SIGKILL");
  await minion.process.says("The beacons' process was killed by SIGKILL");
  await until("an event from the next", () => writeFileSync(path, "2") ?? events(BEACON).length > 1);

  await fleet.master.stop();
  fleet.scratch.write("d/away", "");
  minion.process.signal("SIGSTOP");
  await fleet.master.start();
  const later = await listen(fleet);
  minion.process.signal("SIGCONT");
  await until("the event that waited", () => later(BEACON).some((event) => event.path.endsWith("d/away")));

  for (let count = 0; count < 800; count++) fleet.scratch.write(`d/${count}`, "");
  await minion.process.says(/Dropped \d+ beacon event.*passed its rate.*beacon=inotify/);
});

test("with no daemon, edits are saved; with one, they last once they are saved", async () => {
  const state = "memusage: {beacon.present: [percent: 99%, interval: 60, save: True]}\nps: beacon.disabled";
  await using fleet = await Fleet.start({ minions: [], files: { "salt/watch.sls": state } });
  const ps = [{ processes: { x: "running" } }];
  const minion = fleet.addMinion("web1", { beacons: { ps, old: [{ beacon_module: "status" }] } });
  const call = async (...words) => (await minion.call("--local", "--out=json", ...words)).json().local;
  const listed = () => call("beacons.list", "return_yaml=False");
  const applied = async (...words) =>
    Object.values(await call("--file-root", fleet.scratch.path("salt"), "state.apply", "watch", ...words)).map(
      ({ result, comment }) => `${result} ${comment}`,
    );

  expect(await call("beacons.add", "load", "[{averages: {1m: 3}}]")).toEqual({
    comment: "Beacon load is not valid. 1m: A range must be a list of two numbers, the lower first.",
    result: false,
  });
  expect(await call("beacons.delete", "old")).toMatchObject({ result: true });
  expect(await applied("test=True")).toEqual([
    "null Beacon memusage would be added and saved",
    "null Beacon ps would be disabled",
  ]);
  expect(await applied()).toEqual(["true Beacon memusage was added and saved", "true Beacon ps was disabled"]);
  await minion.start();
  expect(await applied()).toEqual(["true Beacon memusage is as given", "true Beacon ps is disabled"]);
  const saved = { memusage: [{ percent: "99%" }, { interval: 60 }], ps: [...ps, { enabled: false }] };
  expect(await listed()).toEqual(saved);

  const modified = await call("beacons.modify", "memusage", "[{percent: 98}]");
  expect(modified.changes.diff).toContain("+- percent: 98");
  await minion.stop();
  expect(await listed()).toEqual(saved);
  await minion.start();
  await call("beacons.reset");
  await call("beacons.save");
  await minion.stop();
  expect(await call("beacons.list")).toBe("beacons: {}\n");
});

test("a command that hangs is ended, and an edit made meanwhile is still reported", async () => {
  await using fleet = await Fleet.start({ minions: [], files: { f: "" } });
  const { scratch } = fleet;
  chmodSync(scratch.write("bin/w", `#!/bin/sh\ntouch ${scratch.path("hung")}\nexec sleep 600\n`), 0o755);
  const events = await listen(fleet);
  const beacons = { inotify: [{ files: { [scratch.path("f")]: {} } }], status: [{ w: "all" }] };
  const minion = fleet.addMinion("web1", { beacons });
  minion.launcher = ["env", `PATH=${scratch.path("bin")}:${process.env.PATH}`];
  await minion.start();
  await until("the reading to hang", () => existsSync(scratch.path("hung")));
  scratch.write("f", "x");
  await minion.process.says("status.w failed. It passed the time limit of 5 s.");
  await until("the event", () => events(`${BEACON}inotify/`).length > 0);
  expect(minion.process.stderr).not.toContain("The beacons' process");
});
