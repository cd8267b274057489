// The jobs and the checker of `faults`, over three masters, while they and their database are killed, frozen and cut off.
import { decode } from "../../../src/value/codec.ts";
import { linesOf } from "../../support/jobs.ts";
import { listed, storedJobs, tally } from "../faults/checker.ts";
import { ClusterRig, LEASE_MS } from "../faults/cluster-rig.ts";
import { runTrial } from "../faults/trial.ts";
import type { ScenarioOptions } from "../scenario.ts";

const TICK_MS = 1000;
const TICK = `tag=$(cat /proc/sys/kernel/random/uuid); echo $tag >> "$HOST_DIR/ticks"; echo $tag`;

/** Holds the schedule's jobs against the clock, and against what the masters' hosts really ran. */
async function checkTicks(rig: ClusterRig, scheduledAt: number): Promise<void> {
  using master = rig.client();
  const jobs = (await Array.fromAsync(storedJobs(master))).filter(({ job }) => job.origin?.name === "tick").reverse();
  const unclaimed = new Set(rig.masters.flatMap(({ root }) => linesOf(`${root}/ticks`)));
  const runs = unclaimed.size;
  const statuses = tally(jobs.map(({ hosts }) => hosts[0].host.status));
  const problems: string[] = [];
  const ticks = jobs.map(({ job }) => ({ job, serial: Number(/\/n(\d+)$/.exec(job.requestId)?.[1]) }));
  const [first] = ticks;
  for (const { job, serial } of ticks) {
    // Request ids are unique, so a tick that fired twice has two numbers, and one of them is ahead of the clock.
    const dueAt = scheduledAt + (1 + serial - first.serial) * TICK_MS;
    if (!(serial >= first.serial && job.createdAt >= dueAt))
      problems.push(`${job.jid} (${job.requestId}) is no tick of its own`);
  }
  for (const { job, hosts } of jobs) {
    const [{ host, body }] = hosts;
    if (host.status === "returned" && !unclaimed.delete(String(decode(body))))
      problems.push(`${job.jid} returned ${decode(body)}, which no master ran`);
  }
  if (unclaimed.size > (statuses.get("died") ?? 0)) problems.push(`${unclaimed.size} runs have no record`);
  const seconds = Math.round((jobs.at(-1).job.createdAt - first.job.createdAt) / TICK_MS);
  if (runs < seconds / 5) problems.push("too few ticks ran to prove anything");
  console.log(`The master's schedule ran ${runs} times in ${seconds} ticks. Its records: ${listed(statuses)}`);
  if (problems.length > 0) throw new Error(`${problems.length} problems:\n${problems.slice(0, 20).join("\n")}`);
}

export default async function cluster({ isShort, seed, jobs = isShort ? 100 : 10_000 }: ScenarioOptions) {
  await using rig = await ClusterRig.startCluster();
  const tick = { function: "salt.cmd", args: ["cmd.shell", TICK], seconds: TICK_MS / 1000, run_on_start: false };
  async function setSchedule(schedule) {
    for (const master of rig.masters) {
      master.configure({ schedule });
      master.process.signal("SIGHUP");
    }
  }
  const scheduledAt = Date.now();
  await setSchedule({ tick });
  // Half of the faults outlast a lease. Many of them stop every job, so the long form leaves more time between.
  const pace = { faultMsMax: 2 * LEASE_MS, pauseMsMax: isShort ? 600 : 6000 };
  await runTrial(rig, seed, jobs, { whenOver: () => setSchedule({}), pace });
  await checkTicks(rig, scheduledAt);
}
