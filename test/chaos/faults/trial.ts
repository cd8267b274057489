// Runs the workload under the faults, and then the checker.
import { type Daemon, until } from "../../support/fleet.ts";
import { seededRandom } from "../../support/random.ts";
import { check, listed, remains, tally } from "./checker.ts";
import type { Rig } from "./rig.ts";
import { Saboteur } from "./saboteur.ts";
import { Workload } from "./workload.ts";

const SETTLING_MS_MAX = 120_000;
const PROGRESS_MS = 30_000;
const PROBLEMS_SHOWN = 20;

/** Counts the announcements of final statuses. Some are missed in each restart, but none may come twice. */
async function countAnnouncements(
  rig: Rig,
  daemon: Daemon,
  announced: Map<string, number>,
  isOver: () => boolean,
): Promise<void> {
  using master = rig.client(daemon);
  const onItem = ({ tag = "" }) => {
    const [, jid, minion] = /^salt(?:box)?\/job\/(\d{20})\/\w+\/(\w+)$/.exec(tag) ?? [];
    if (jid) tally([`${jid} ${minion} at ${daemon.name}`], announced);
  };
  while (!isOver()) await master.call("events.listen", { pattern: "*/job/*" }, { onItem }).catch(() => Bun.sleep(50));
}

/** `whenOver` is called once the faults have stopped. */
export async function runTrial(
  rig: Rig,
  seed: number,
  jobs: number,
  { whenOver = async () => {}, pace = undefined } = {},
): Promise<void> {
  const saboteur = new Saboteur(rig, seededRandom(seed), pace);
  const workload = new Workload(rig, seededRandom(~seed));
  const announced = new Map<string, number>();
  let hasStopped = false;
  const isOver = () => hasStopped || (workload.accepted >= jobs && saboteur.hasMadeEveryFault);
  const progress = setInterval(() => console.log(`${workload.accepted} jobs so far`), PROGRESS_MS);
  for (const daemon of rig.masters) void countAnnouncements(rig, daemon, announced, isOver);
  const faulting = saboteur.run(isOver);
  try {
    await Promise.all([workload.run(isOver), faulting]);
  } finally {
    hasStopped = true;
    clearInterval(progress);
    // A daemon that is being restarted must be there to be stopped.
    await faulting;
  }

  await whenOver();
  using master = rig.client();
  const openJobs = () =>
    master.persist(
      () => master.call("jobs.open", undefined),
      () => {},
    );
  const isAtRest = async () => (await openJobs()).result.length + remains(rig).length === 0;
  // If it never is, the checker says what is left.
  await until("the fleet to come to rest", isAtRest, SETTLING_MS_MAX).catch(() => {});
  const report = await check(rig, { orders: workload.orders, saboteur, announced });
  const problems = [...report.problems, ...remains(rig)];
  const byCommand = [...workload.orders.values()].filter((order) => order.isByCommand && order.isAccepted).length;
  console.log(`Faults: ${listed(saboteur.counts)}`);
  console.log(`${report.jobs} jobs (${byCommand} by saltbox run) ran ${report.runs} commands.`);
  console.log(`Hosts: ${listed(report.statuses)}`);
  if (report.runs < jobs / 4) problems.push("too few jobs ran to prove anything");
  if (problems.length > 0)
    throw new Error(`${problems.length} problems:\n${problems.slice(0, PROBLEMS_SHOWN).join("\n")}`);
}
