// The states for schedules and beacons settle, with no daemon running.
import { expect, test } from "bun:test";
import { expectConvergence } from "./convergence.ts";
import { ScratchMinion } from "./scratch-minion.ts";

test("a schedule is added, turned off, turned on and removed", () => {
  using minion = new ScratchMinion();
  const observe = () => minion.call("schedule.list", [], { return_yaml: false, show_disabled: true });
  const name = "nightly";
  expectConvergence(minion, "schedule.present", { name, function: "test.ping", hours: 24 }, { observe });
  expectConvergence(minion, "schedule.disabled", { name }, { observe });
  expect(observe()).toMatchObject({ nightly: { enabled: false } });
  expectConvergence(minion, "schedule.enabled", { name }, { observe });
  expectConvergence(minion, "schedule.absent", { name }, { observe });
});

test("so is a beacon", () => {
  using minion = new ScratchMinion();
  const observe = () => minion.call("beacons.list", [], { return_yaml: false });
  const name = "memusage";
  expectConvergence(minion, "beacon.present", { name, percent: "90%" }, { observe });
  expectConvergence(minion, "beacon.disabled", { name }, { observe });
  expectConvergence(minion, "beacon.enabled", { name }, { observe });
  expectConvergence(minion, "beacon.absent", { name }, { observe });
});
