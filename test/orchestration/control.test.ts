// Seeing, cancelling and losing an orchestration that is under way.
import { expect, test } from "bun:test";
import { readFileSync } from "node:fs";
import { Fleet, until } from "../support/fleet.ts";
import { COUNT, HELD, release, runs, started, statuses, takeDown, WAIT } from "../support/jobs.ts";
import { atStep, byId, command, MASTER, startOrchestration } from "./support.ts";

const noRunners = (fleet) => until("no runner", async () => (await fleet.runner("jobs.master")).length === 0);

function commandLine(pid) {
  try {
    return readFileSync(`/proc/${pid}/cmdline`, "utf8");
  } catch {
    return "";
  }
}

const noWaiters = (fleet) =>
  until("every wait to end", () => !fleet.descendants().some((pid) => commandLine(pid).includes("blocking-task")));

test("jobs.master lists orchestrations side by side, until they end or are killed", async () => {
  await using fleet = await Fleet.start({ minions: [] });
  const kept = startOrchestration(fleet, { nap: ["cmd.run", { name: WAIT }] }, "pillar={a: 1}");
  const killed = startOrchestration(fleet, { first: ["test.nop"], doze: ["cmd.run", { name: WAIT }] });
  expect(await atStep(fleet, "cmd.run nap")).toMatchObject({
    fun: "runner.state.orch",
    fun_args: [kept.name, { pillar: { a: 1 } }],
    user: expect.any(String),
    start_time: expect.stringMatching(/^\d{4}, /),
  });
  const { jid, pid } = await atStep(fleet, "cmd.run doze");
  process.kill(pid, "SIGKILL");
  expect(await killed.command.finished).toMatchObject({ status: 1, stderr: expect.stringContaining("test.nop first") });
  expect(Object.keys(byId((await fleet.reaches(jid, MASTER, "died")).finished_states))).toEqual(["first"]);
  expect(await fleet.runner("jobs.master")).toMatchObject([{ step: "cmd.run nap" }]);
  release(fleet.master);
  expect((await kept.ended()).status).toBe(0);
  expect(await fleet.runner("jobs.master")).toEqual([]);
});

async function startRollout(fleet, more = {}) {
  const run = startOrchestration(fleet, {
    roll: command("web*", HELD, { batch: 1, ...more }),
    next: command("web1", COUNT, { require: ["roll"] }),
  });
  await started(fleet.minion("web1"));
  const { jid, pid, children } = await atStep(fleet, "salt.function roll");
  return { ...run, jid, pid, child: children[0] };
}

const minions = ["web1", "web2"];

test("cancelling an orchestration cancels its jobs, those of parallel steps too", async () => {
  await using fleet = await Fleet.start({ minions });
  const { command, jid, child } = await startRollout(fleet, { parallel: true });
  await fleet.runner("jobs.cancel", jid);
  expect((await command.finished).status).toBe(1);
  expect(await fleet.reaches(jid, MASTER, "cancelled")).toMatchObject({ children: [child] });
  await fleet.reaches(child, "web1", "cancelled");
  expect(await statuses(fleet, child)).toEqual({ web1: "cancelled", web2: "cancelled" });
  expect(runs(fleet)).toEqual([1, 0]);
  await noWaiters(fleet);
});

test.each(["runner", "command"])(
  "when its %s is killed, hosts finish what they began and no other starts",
  async (victim) => {
    await using fleet = await Fleet.start({ minions });
    const { command, jid, pid, child } = await startRollout(fleet);
    process.kill(victim === "runner" ? pid : command.pid, "SIGKILL");
    expect((await fleet.reaches(child, "web2", "skipped")).cause).toContain(jid);
    await noRunners(fleet);
    await noWaiters(fleet);
    release(fleet.minion("web1"));
    await fleet.reaches(child, "web1", "returned");
    expect(runs(fleet)).toEqual([1, 0]);
  },
);

test("a step and a wait go on through a crash of the master", async () => {
  await using fleet = await Fleet.start({ minions });
  const waiting = startOrchestration(fleet, {
    wait: ["salt.wait_for_event", { name: "app/ready", id_list: ["web1"] }],
  });
  const { ended } = await startRollout(fleet);
  await atStep(fleet, "salt.wait_for_event wait");
  await fleet.master.stop("SIGKILL");
  release(...fleet.minions.values());
  await fleet.master.start();
  expect((await ended()).steps.roll).toMatchObject({ result: true, changes: { ret: { web1: "done", web2: "done" } } });
  expect(runs(fleet)).toEqual([2, 1]);
  await fleet.run("web1", "event.send", "app/ready");
  expect((await waiting.ended()).status).toBe(0);
});

test("a host that is lost, and one whose job dies, fail the step by name", async () => {
  await using fleet = await Fleet.start({ minions });
  const { ended } = startOrchestration(fleet, { roll: command("web*", HELD, { timeout: 0.2 }) });
  await Promise.all(minions.map((id) => started(fleet.minion(id))));
  const [child] = (await atStep(fleet, "salt.function roll")).children;
  process.kill((await fleet.reaches(child, "web1", "running")).pid, "SIGKILL");
  await takeDown(fleet, "web2");
  const { roll } = (await ended()).steps;
  expect(roll).toMatchObject({ result: false, comment: expect.stringContaining("Died: web1\nUnreachable: web2") });
  expect(roll.changes.ret.web1).toContain("SIGKILL");
});
