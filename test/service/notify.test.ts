import { expect, test } from "bun:test";
import { Fleet, freePort } from "../support/fleet.ts";
import { Manager } from "./manager.ts";

const VARIABLES = /NOTIFY_SOCKET|WATCHDOG_/;

test("both daemons report their life to the service manager, and their jobs cannot", async () => {
  await using fleet = await Fleet.start({ minions: [] });
  await fleet.master.stop();
  using ofMaster = new Manager(fleet.scratch.path("notify"));
  using ofMinion = new Manager(`@saltbox-test-${freePort()}-${process.pid}`);
  const minion = fleet.addMinion("web1");
  fleet.master.launcher = ofMaster.launcher("WATCHDOG_USEC=200000");
  minion.launcher = ofMinion.launcher("WATCHDOG_USEC=200000 WATCHDOG_PID=$$");

  minion.spawn();
  await ofMinion.hears("READY=1");
  await ofMinion.hears("STATUS=Not connected.");
  await fleet.master.start();
  await ofMaster.hears("READY=1");
  await ofMinion.hears("STATUS=Connected to ");
  await ofMaster.hears(`STATUS=Listening on 127.0.0.1 port ${fleet.ports.link_port}. Minions connected: 1.`);

  const ofJob = (await fleet.results("web1", "cmd.run", "env; cat /proc/$PPID/environ", "python_shell=True")).web1;
  const ofRunner = await fleet.runner("salt.cmd", "cmd.run", "env");
  for (const environment of [ofJob, ofRunner]) expect(environment).not.toMatch(VARIABLES);
  expect(ofJob).toContain("HOST_DIR");

  for (const [daemon, manager] of [
    [minion, ofMinion],
    [fleet.master, ofMaster],
  ]) {
    await manager.hears("WATCHDOG=1", manager.lines.filter((line) => line === "WATCHDOG=1").length + 2);
    daemon.process.signal("SIGTERM");
    await manager.hears("STOPPING=1");
    expect(await daemon.process.child.exited).toBe(0);
  }
});

test("a watchdog that is another process's is left alone, and a socket that is gone is one warning", async () => {
  await using fleet = await Fleet.start({ minions: [] });
  using manager = new Manager(fleet.scratch.path("notify"));
  const [other, lost] = [fleet.addMinion("other"), fleet.addMinion("lost")];
  other.launcher = manager.launcher("WATCHDOG_USEC=1000 WATCHDOG_PID=1");
  lost.launcher = ["env", `NOTIFY_SOCKET=${fleet.scratch.path("gone")}`, "WATCHDOG_USEC=20000"];
  await Promise.all([other.start(), lost.start()]);
  await manager.hears("STATUS=Connected");
  expect(manager.lines).not.toContain("WATCHDOG=1");
  expect(lost.process.stderr.match(/Cannot tell the service manager/g)).toHaveLength(1);
});

test("a manager that does not read holds nothing up, and hears READY when it does", async () => {
  await using fleet = await Fleet.start({ minions: [] });
  using manager = new Manager(fleet.scratch.path("notify"));
  const minion = fleet.addMinion("web1");
  minion.launcher = manager.launcher("WATCHDOG_USEC=2000");
  await minion.start();
  expect(await fleet.results("web1", "test.ping")).toEqual({ web1: true });
  await manager.hears("READY=1");
});
