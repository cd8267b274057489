// Holds the store against the counter files, against what operators were shown, and against the kills that were made.
import { readdirSync, statSync } from "node:fs";
import { type HostRecord, isFinal, type JobRecord } from "../../../src/store/records.ts";
import { decode } from "../../../src/value/codec.ts";
import type { MasterClient } from "../../../src/wire/master-client.ts";
import { linesOf } from "../../support/jobs.ts";
import { zombiesOf } from "../load.ts";
import type { Rig } from "./rig.ts";
import type { Saboteur } from "./saboteur.ts";
import { expectedReturn, type Order, TAG_PATTERN } from "./workload.ts";

export interface Evidence {
  readonly orders: ReadonlyMap<string, Order>;
  readonly saboteur: Saboteur;
  /** How often each `JID MINION at MASTER` was announced as final on the event bus. */
  readonly announced: ReadonlyMap<string, number>;
}

interface StoredHost {
  readonly host: HostRecord;
  readonly body: Uint8Array;
}

/** A late reading of a minion's clock makes a job expire early, but no fault here delays one by this much. */
const EARLY_MS_MAX = 60_000;

export const tally = (keys: Iterable<string>, counts = new Map<string, number>()) => {
  for (const key of keys) counts.set(key, (counts.get(key) ?? 0) + 1);
  return counts;
};

export const listed = (counts: Map<string, number>) =>
  Array.from(counts, ([name, count]) => `${name} ${count}`).join(", ");

/** How often each `TAG MINION` ran. */
export function readCounters({ daemons }: Rig): Map<string, number> {
  return tally(daemons.flatMap(({ root, name }) => linesOf(`${root}/counter`).map((tag) => `${tag} ${name}`)));
}

export async function* storedJobs(master: MasterClient) {
  for (let before: string | undefined; ; ) {
    const { result: page } = await master.call("jobs.list", { before, limit: 100 });
    if (page.length === 0) return;
    before = page.at(-1).job.jid;
    const read = async ({ job, call }) => {
      const hosts: StoredHost[] = [];
      const onItem = (item, body) => hosts.push(...item.hosts.map((host) => ({ host, body })));
      await master.call("jobs.watch", { jid: job.jid, isSnapshot: true }, { onItem });
      return { job, call, tag: TAG_PATTERN.exec(Buffer.from(call).toString())?.[0], hosts };
    };
    yield* await Promise.all(page.map(read));
  }
}

/** Why the host's status is not the truth, if it is not. */
function untruth(job: JobRecord, order: Order, { host, body }: StoredHost, runs: number, saboteur: Saboteur) {
  const { minion, status } = host;
  if (!isFinal(host)) return "the faults have long stopped";
  if (status !== (order.shown.get(minion) ?? status)) return `its operator was shown ${order.shown.get(minion)}`;
  if (status === "returned") {
    if (runs === 0) return "it never ran";
    const value = decode(body);
    return value === expectedReturn(order, minion) ? undefined : `its return is ${String(value).slice(0, 200)}`;
  }
  if (status === "cancelled") return order.cancelAfterMs === undefined ? "nobody cancelled it" : undefined;
  if (status === "offline" && job.expiresAt !== undefined) return "it was to be kept for the host";
  if (status === "expired" && job.expiresAt - host.changedAt > EARLY_MS_MAX) return "it still had time";
  if (status !== "died") return runs > 0 ? "it ran" : undefined;
  if (saboteur.killedJobs.has(`${job.jid} ${minion}`)) return undefined;
  if (runs > 0) return "it ran and nothing killed it, so its return is lost";
  // A minion that is killed between journaling a job and starting it must not start it later.
  const isDuringJob = (kill) => kill.minion === minion && kill.at >= job.createdAt && kill.at <= host.changedAt;
  return saboteur.minionKills.some(isDuringJob) ? undefined : "nothing killed it";
}

export async function check(rig: Rig, { orders, saboteur, announced }: Evidence) {
  using master = rig.client();
  const counters = readCounters(rig);
  const runs = counters.values().reduce((sum, count) => sum + count, 0);
  const problems: string[] = [];
  const statuses = new Map<string, number>();
  const jobsByTag = new Map<string, number>();
  for (const [key, count] of counters) if (count > 1) problems.push(`${key} ran ${count} times`);
  for (const [key, count] of announced) if (count > 1) problems.push(`${key} was announced ${count} times`);
  for await (const { job, tag, hosts } of storedJobs(master)) {
    if (job.origin) continue;
    const order = orders.get(tag);
    tally([tag], jobsByTag);
    const named = hosts.map(({ host }) => host.minion).sort();
    if (named.join() !== order.minions.join()) problems.push(`${job.jid} has records for ${named}`);
    for (const stored of hosts) {
      const { minion, status, cause } = stored.host;
      const reason = untruth(job, order, stored, counters.get(`${tag} ${minion}`) ?? 0, saboteur);
      if (reason) problems.push(`${job.jid} (${tag}) on ${minion} is ${status} (${cause}), but ${reason}`);
      counters.delete(`${tag} ${minion}`);
      tally([status], statuses);
    }
  }
  for (const key of counters.keys()) problems.push(`${key} ran, and the store has no record of it`);
  for (const { tag, isAccepted } of orders.values()) {
    const count = jobsByTag.get(tag) ?? 0;
    if (count !== Number(isAccepted ?? count > 0)) problems.push(`${tag} is ${count} jobs; accepted: ${isAccepted}`);
  }
  return { problems, statuses, runs, jobs: jobsByTag.size };
}

/** What a fleet at rest must not have. An empty job file is only the memory of a job that is done. */
export function remains(rig: Rig): string[] {
  const isMemory = (path) => path.endsWith(".job") && !statSync(path, { throwIfNoEntry: false })?.size;
  const files = rig.daemons.flatMap((daemon) =>
    readdirSync(rig.journalFolder(daemon))
      .filter((name) => /^\d{20}\./.test(name) && !isMemory(`${rig.journalFolder(daemon)}/${name}`))
      .map((name) => `${daemon.name} still has ${name}`),
  );
  const processes = rig.jobProcesses().map(({ jid, minion }) => `${minion} still runs ${jid}`);
  return [...files, ...processes, ...zombiesOf(rig.daemons).map((pid) => `process ${pid} is a zombie`)];
}
