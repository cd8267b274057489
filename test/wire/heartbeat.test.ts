import { expect, test } from "bun:test";
import { Pulse } from "../../src/wire/heartbeat.ts";

const ticks = (pulse, count) => Array.from({ length: count }, () => pulse.tick());

test("a side beats once in four ticks, and gives up after eleven silent ones", () => {
  const states = ticks(new Pulse(), 11);
  expect(states.slice(0, 8).filter((state) => state === "beat")).toHaveLength(2);
  expect(states.indexOf("dead")).toBe(10);
});

test("a side that follows its peer beats by itself only when the peer is late", () => {
  const pulse = new Pulse();
  for (let round = 0; round < 5; round++) {
    pulse.heard();
    expect(pulse.follow()).toBe(true);
    expect(ticks(pulse, 4)).not.toContain("beat");
  }
  expect(ticks(pulse, 6)).toEqual(["quiet", "beat", "quiet", "quiet", "quiet", "beat"]);
});

test("a flood of heartbeats is answered once a tick", () => {
  const pulse = new Pulse();
  expect([pulse.follow(), pulse.follow(), pulse.tick(), pulse.follow()]).toEqual([true, false, "quiet", true]);
});
