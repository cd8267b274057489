// Schedules, orchestrations and reactions under the faults of `faults`. Every run is then accounted for.
import { isFinal, isMasterJob } from "../../../src/store/records.ts";
import { decode, encode } from "../../../src/value/codec.ts";
import { dict } from "../../../src/value/value.ts";
import { followJob, submitJob } from "../../../src/wire/follow-job.ts";
import { until } from "../../support/fleet.ts";
import { seededRandom } from "../../support/random.ts";
import { listed, readCounters, remains, storedJobs, tally } from "../faults/checker.ts";
import { MINIONS, Rig } from "../faults/rig.ts";
import { Saboteur } from "../faults/saboteur.ts";
import { ignoreRefusal } from "../faults/workload.ts";
import type { ScenarioOptions } from "../scenario.ts";

const SETTLING_MS_MAX = 180_000;
const OPERATORS = 2;
const REACTING_TO = "web2";

/** Each run counts and prints a tag of its own. The first sleeps now and then, so that runs are skipped. */
const TICK = `tag=tick-$(cat /proc/sys/kernel/random/uuid); echo $tag >> "$HOST_DIR/counter"
case $tag in tick-0*) sleep 1.5;; esac; echo $tag`;

const count = (tag: string) => `'echo ${tag} >> "$HOST_DIR/counter"'`;

const ORCHESTRATION = `
{% for step in (1, 2) %}
step-{{ step }}:
  salt.function:
    - name: cmd.run
    - tgt: "*"
    - batch: {{ 4 // step }}
    - arg: [${count("{{ pillar.tag }}-{{ step }}")}]
{% endfor %}
last:
  cmd.run:
    - name: ${count("{{ pillar.tag }}-3")}
    - require: [{salt: step-1}, {salt: step-2}]
`;

const REACTION = `
{% if data.get("schedule") %}
react:
  local.cmd.run:
    - tgt: web3
    - arg: [${count("reaction-{{ data.jid }}")}]
{% endif %}
`;

function prepare(fleet) {
  const tick = (fun, ...args) => ({ tick: { function: fun, args, seconds: 1 } });
  fleet.scratch.write("salt/orch.sls", ORCHESTRATION);
  const reactor = [{ [`salt/job/*/ret/${REACTING_TO}`]: [fleet.scratch.write("react.sls", REACTION)] }];
  fleet.master.configure({ schedule: tick("salt.cmd", "cmd.shell", TICK), reactor });
  for (const minion of fleet.minions.values()) minion.configure({ schedule: tick("cmd.run", TICK) });
}

async function orchestrate(rig: Rig, accepted: Map<string, boolean>, isOver: () => boolean): Promise<void> {
  using master = rig.client();
  await until("the master", () => master.call("ping", undefined).catch(() => false));
  while (!isOver()) {
    const tag = `job-${accepted.size}`;
    accepted.set(tag, false);
    const body = encode(dict({ arg: ["orch", dict({ __kwarg__: true, pillar: dict({ tag }) })] }));
    const submitted = await submitJob(master, { fun: "runner.state.orch", body }, () => {}).catch(ignoreRefusal);
    accepted.set(tag, submitted !== undefined);
    if (submitted) await followJob(master, submitted.jid, { timeoutMs: 60_000, onResult() {}, onNotice() {} });
    await Bun.sleep(200);
  }
}

async function stopSchedules({ fleet }: Rig): Promise<void> {
  for (const daemon of [fleet.master, ...fleet.minions.values()]) {
    daemon.configure({ schedule: {} });
    await daemon.stop();
    await daemon.start();
  }
}

async function check(rig: Rig, saboteur: Saboteur, accepted: ReadonlyMap<string, boolean>) {
  using master = rig.client();
  const counters = readCounters(rig);
  const jobs = await Array.fromAsync(storedJobs(master));
  const problems = [...counters].filter(([, runs]) => runs > 1).map(([key, runs]) => `${key} ran ${runs} times`);
  const statuses = new Map<string, number>();
  const unclaimed = new Set(counters.keys());
  /** For each host, the ticks that were cut off. Each may have counted itself first. */
  const cutOff = new Map<string, number>();
  const reactions = tally(
    jobs.flatMap(({ call }) => /reaction-(\d{20})/.exec(Buffer.from(call).toString())?.[1] ?? []),
  );

  for (const { job, call, tag, hosts } of jobs) {
    const kind = job.origin?.kind ?? (isMasterJob(job) ? "orchestration" : "step");
    for (const { host, body } of hosts) {
      const name = isMasterJob(job) ? "master" : host.minion;
      const fault = (why) =>
        problems.push(`${kind} ${job.jid} on ${name} is ${host.status} (${host.cause}), but ${why}`);
      const hasReturned = host.status === "returned";
      const wasKilled = saboteur.killedJobs.has(`${job.hostJid ?? job.jid} ${name}`);
      tally([`${kind} ${host.status}`], statuses);
      if (!isFinal(host)) fault("the faults have long stopped");
      if (host.status === "cancelled") fault("nobody cancelled it");
      // A daemon that is killed between journaling a job and starting it reports it as interrupted.
      if (host.status === "died" && !wasKilled && !host.cause.includes("was not running")) fault("nothing killed it");

      if (kind === "schedule") {
        if (host.status === "died") tally([name], cutOff);
        if (hasReturned && !unclaimed.delete(`${decode(body)} ${name}`)) fault(`it returned ${decode(body)}`);
        const reacted = reactions.get(job.jid) ?? 0;
        if (reacted !== Number(hasReturned && name === REACTING_TO)) fault(`it caused ${reacted} reactions`);
        continue;
      }
      const counted =
        kind === "orchestration" ? `${tag}-3` : /(?:job|reaction)-[\d-]+/.exec(Buffer.from(call).toString())[0];
      const hasRun = unclaimed.delete(`${counted} ${name}`);
      const isSuccess = hasReturned && host.retcode === 0;
      if (isSuccess ? !hasRun : hasRun && !wasKilled) fault(hasRun ? "it ran" : "it never ran");
      if (kind !== "orchestration" || !isSuccess) continue;
      const steps = jobs.filter((other) => other.job.lineage?.at(-1) === job.jid);
      const returned = steps.flatMap((step) => step.hosts).filter((each) => each.host.status === "returned");
      if (returned.length !== 2 * MINIONS.length) fault(`its steps have ${returned.length} returns`);
    }
  }
  for (const key of unclaimed) {
    const name = key.split(" ")[1];
    if (key.startsWith("tick-") && cutOff.get(name) > 0) cutOff.set(name, cutOff.get(name) - 1);
    else problems.push(`${key} ran, and the store has no record of it`);
  }
  const made = tally(jobs.filter(({ job }) => job.fun === "runner.state.orch").map(({ tag }) => tag));
  for (const [tag, isAccepted] of accepted)
    if ((made.get(tag) ?? 0) !== Number(isAccepted)) problems.push(`${tag} is ${made.get(tag)} jobs`);
  for (const needed of ["schedule returned", "orchestration returned", "step returned", "reaction returned"])
    if (!statuses.has(needed)) problems.push(`there is no ${needed}, so nothing is proved`);
  return { problems, statuses };
}

export default async function unattended({ isShort, seed, jobs = isShort ? 10 : 500 }: ScenarioOptions) {
  await using rig = await Rig.start(64 * 1024 * 1024 + jobs * 128 * 1024, prepare);
  const saboteur = new Saboteur(rig, seededRandom(seed));
  const accepted = new Map<string, boolean>();
  let hasStopped = false;
  const isOver = () => hasStopped || (accepted.size >= jobs && saboteur.hasMadeEveryFault);
  const faulting = saboteur.run(isOver);
  try {
    await Promise.all([faulting, ...Array.from({ length: OPERATORS }, () => orchestrate(rig, accepted, isOver))]);
  } finally {
    hasStopped = true;
    await faulting;
  }
  await stopSchedules(rig);

  async function isAtRest() {
    const { unfinished_jobs, queues } = await rig.fleet.master.status();
    return unfinished_jobs + queues.reactions_waiting + remains(rig).length === 0;
  }
  // If it never is, the checker says what is left.
  await until("the fleet to come to rest", async () => (await isAtRest()) && isAtRest(), SETTLING_MS_MAX).catch(
    () => {},
  );
  const report = await check(rig, saboteur, accepted);
  const problems = [...report.problems, ...remains(rig)];
  console.log(`Faults: ${listed(saboteur.counts)}`);
  console.log(`Hosts: ${listed(new Map([...report.statuses].sort()))}`);
  if (problems.length > 0) throw new Error(`${problems.length} problems:\n${problems.slice(0, 20).join("\n")}`);
}
