// Steps that restart a host, and waits for events. The reboot is a stub: the test ends the minion and its job.
import { expect, test } from "bun:test";
import { chmodSync } from "node:fs";
import { isRebootCall } from "../../src/modules/salt/restarts.ts";
import { Fleet } from "../support/fleet.ts";
import { absent, COUNT, HELD, release, started, WAIT } from "../support/jobs.ts";
import { atStep, command, orchestrate, startOrchestration } from "./support.ts";

const waitForStart = (more = {}) => [
  "salt.wait_for_event",
  { name: "salt/minion/*/start", id_list: ["web1"], ...more },
];

/** Takes the host down once the job of this step has begun its run number `count`. */
async function goDown(fleet, step, count = 1) {
  await started(fleet.minion("web1"), count);
  const { pid } = await fleet.reaches((await atStep(fleet, step)).children.at(-1), "web1", "running");
  await fleet.minion("web1").stop("SIGKILL");
  process.kill(pid, "SIGKILL");
  await absent(fleet, "web1");
}

test("each of two reboots passes, and has a start event of its own, before or during its wait", async () => {
  await using fleet = await Fleet.start();
  const { ended } = startOrchestration(fleet, {
    first: command("web1", HELD, { timeout: 60 }),
    hold: ["cmd.run", { name: WAIT }],
    back: waitForStart({ parallel: true }),
    spent: waitForStart({ timeout: 0, require: ["back"] }),
    second: command("web1", HELD, { timeout: 0.1 }),
    backAgain: waitForStart(),
  });
  await goDown(fleet, "salt.function first");
  await fleet.minion("web1").start();
  release(fleet.master);
  await goDown(fleet, "salt.function second", 2);
  await atStep(fleet, "salt.wait_for_event backAgain");
  await fleet.minion("web1").start();
  const { steps } = await ended();
  for (const step of [steps.first, steps.second])
    expect(step).toMatchObject({ result: true, comment: expect.stringContaining("Restarted: web1") });
  for (const step of [steps.back, steps.backAgain])
    expect(step).toMatchObject({ result: true, changes: { minions_seen: ["web1"] } });
  expect(steps.spent).toMatchObject({ result: false, comment: expect.stringContaining("did not come for: web1") });
});

test("a reboot is known by its command or by `reboots`, and one that nothing foretold fails", async () => {
  await using fleet = await Fleet.start({
    files: { "bin/reboot": `#!/bin/sh\n${HELD}\n`, "salt/kernel.sls": `a: test.nop\nb: {cmd.run: [name: '${HELD}']}` },
  });
  chmodSync(fleet.scratch.path("bin/reboot"), 0o755);
  const { ended } = startOrchestration(fleet, {
    named: command("web1", fleet.scratch.path("bin/reboot"), { timeout: 60 }),
    told: ["salt.state", { tgt: "web1", sls: "kernel", reboots: true }],
    surprise: command("web1", HELD, { timeout: 60 }),
  });
  for (const [index, step] of ["salt.function named", "salt.state told", "salt.function surprise"].entries()) {
    await goDown(fleet, step, index + 1);
    await fleet.minion("web1").start();
  }
  const { steps } = await ended();
  expect([steps.named.result, steps.told.result, steps.surprise.result]).toEqual([true, true, false]);
  expect(steps.told.changes.ret.web1).toContain("test.nop a: True");
});

test("a wait takes no event from before its orchestration, nor from before the host's reboot", async () => {
  await using fleet = await Fleet.start();
  // While any runner runs, the master remembers events.
  startOrchestration(fleet, { hold: ["cmd.run", { name: WAIT }] });
  await atStep(fleet, "cmd.run hold");
  await fleet.run("web1", "event.send", "app/ready");
  const send = (data = {}) => ["salt.function", { name: "event.send", tgt: "web1", arg: ["app/ready", data] }];
  const wait = (more = {}) => ["salt.wait_for_event", { name: "app/*", id_list: ["web1"], timeout: 0, ...more }];
  const { steps } = await orchestrate(fleet, {
    old: wait(),
    send: send({ apps: ["a", "b"] }),
    listed: wait({ event_id: "apps", id_list: ["b", "a"], timeout: 30 }),
    restart: command("web1", COUNT, { reboots: true }),
    stale: wait(),
  });
  expect([steps.old.result, steps.listed.result, steps.stale.result]).toEqual([false, true, false]);
});

test.each([
  ["reboot", true],
  ["apt-get -y upgrade && sudo /sbin/shutdown -r now", true],
  ["sleep 1; systemctl --no-block reboot", true],
  ["shutdown -h now", false],
  ["cat /var/run/reboot-required", false],
  ["echo reboot", false],
])("whether '%s' restarts a host", (line, expected) => {
  expect(isRebootCall("cmd.run", [line])).toBe(expected);
});
