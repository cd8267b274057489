// The queue for the master, and the supervision of a real beacons' process whose deadline the test sets off.
import { expect, test } from "bun:test";
import { chmodSync, existsSync, writeFileSync } from "node:fs";
import { Outbox } from "../../src/beacons/outbox.ts";
import { Supervisor } from "../../src/beacons/supervisor.ts";
import { limits } from "../../src/config/limits.ts";
import { systemClock } from "../../src/host/clock.ts";
import { Logger } from "../../src/host/log.ts";
import { Failure } from "../../src/value/failure.ts";
import { Unavailable } from "../../src/wire/local.ts";
import { Scratch } from "../support/binary.ts";
import { until } from "../support/fleet.ts";
import { toValue } from "./support.ts";

const realClock = systemClock(() => performance.now());

function recordedLog() {
  const lines = [];
  return { lines, log: new Logger("debug", "text", (_line, _level, message) => lines.push(message)) };
}

test("the newest events wait for the master, in order, and the rest are counted", async () => {
  const { lines, log } = recordedLog();
  const sent = [];
  let isAway = true;
  const fire = async ({ tag }) => {
    if (isAway) throw new Unavailable("away");
    if (tag === "7") throw new Failure("refused");
    sent.push(Number(tag));
  };
  const outbox = new Outbox(fire, realClock, log);
  for (let count = 0; count < limits.beaconQueueMax + 5; count++)
    outbox.add({ tag: `${count}`, data: new Uint8Array(1) });
  await Bun.sleep(0);
  isAway = false;
  await outbox.send();
  outbox.close();
  expect([sent.length, ...sent.slice(0, 3)]).toEqual([limits.beaconQueueMax - 1, 5, 6, 8]);
  expect(lines.filter((line) => line.startsWith("Dropped"))).toEqual([
    expect.stringContaining("1 in all: too many"),
    expect.stringContaining("1 in all: the master refused"),
    expect.stringContaining("4 beacon event(s), 5 in all: too many"),
  ]);
});

test("a process that hangs in a reading is replaced, without that beacon", async () => {
  using scratch = new Scratch({ f: "" });
  // No time limit helps a process that the kernel holds. This one is held by a signal.
  chmodSync(scratch.write("bin/w", `#!/bin/sh\nkill -STOP $PPID\ntouch ${scratch.path("hung")}\n`), 0o755);
  const { lines, log } = recordedLog();
  let endSilence = () => {};
  const after = (delayMs, action) => {
    if (delayMs !== limits.beaconSilenceMsMax) return realClock.after(delayMs, action);
    endSilence = action;
    return { cancel() {} };
  };
  const tags = [];
  const options = toValue({ id: "web1", root_dir: scratch.root });
  const onEvent = ({ tag }) => tags.push(tag);
  const supervisor = new Supervisor({ options, clock: { ...realClock, after }, log, onEvent, onSpent() {} });
  const { PATH } = process.env;
  process.env.PATH = `${scratch.path("bin")}:${PATH}`;
  const started = supervisor.run(
    toValue({ inotify: [{ files: { [scratch.path("f")]: {} } }], status: [{ w: "all" }] }),
  );
  process.env.PATH = PATH;
  try {
    await started;
    await until("the reading to hang", () => existsSync(scratch.path("hung")));
    await until("its last report to be read", () => supervisor.child.busyWith === "status");
    endSilence();
    await until("an event from the next process", () => writeFileSync(scratch.path("f"), "x") ?? tags.length > 0);
    expect(new Set(tags)).toEqual(new Set([`salt/beacon/web1/inotify/${scratch.path("f")}`]));
    expect(lines).toContainEqual(expect.stringMatching(/paused for 300 s.*beacon=status/));
  } finally {
    await supervisor.run(new Map());
  }
});
