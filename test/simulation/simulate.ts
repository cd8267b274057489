// One seeded run: a small fleet takes jobs under faults, then the faults stop and the store is audited.
import { limits } from "../../src/config/limits.ts";
import type { JobRecord } from "../../src/store/records.ts";
import { Ledger, type Planned } from "./ledger.ts";
import { Master } from "./master.ts";
import { Minion } from "./minion.ts";
import { EPOCH_MS, World } from "./world.ts";

const FAULTY_MS = 60_000;
const SETTLING_MS_MAX = 30 * 60_000;

interface Fleet {
  readonly world: World;
  readonly ledger: Ledger;
  readonly master: Master;
  readonly minions: readonly Minion[];
}

function forAWhile(world: World, target: object, field: string, value: unknown, usual: unknown): void {
  target[field] = value;
  world.after(world.delay(20_000), () => (target[field] = usual));
}

const FAULTS: Record<string, (fleet: Fleet, minion: Minion) => void> = {
  "master crash": ({ master }) => master.crash(),
  "master crash at a commit": ({ master }) => (master.diesAtCommit = true),
  "full store": ({ world, master }) => forAWhile(world, master, "failureRate", world.random.pick([0.3, 1]), 0),
  "slow store": ({ world, master }) => forAWhile(world, master, "diskMsMax", 8000, 10),
  "minion crash": (_, minion) => minion.crash(),
  "minion restart": (_, minion) => void minion.shutDown(),
  reboot: (_, minion) => minion.crash("reboot"),
  "wiped journal": (_, minion) => minion.crash("wipe"),
  "full minion disk": ({ world }, { machine }) => forAWhile(world, machine, "isDiskFull", true, false),
  "killed job": ({ world }, { machine }) => machine.liveJids[0] && machine.kill(world.random.pick(machine.liveJids)),
  "closed link": ({ world }, { end }) => world.random.pick([end, end?.peer])?.close(),
  "half-open link": ({ world }, { end }) => world.random.pick([end, end?.peer])?.mute(),
  "stalled link": ({ world }, { end }) => world.random.pick([end, end?.peer])?.stall(world.random.below(30_000)),
  outage({ world }, minion) {
    minion.cutOffUntil = world.now + world.random.below(30_000);
    minion.end?.mute();
    minion.end?.peer.mute();
  },
};

function plan({ world, ledger }: Fleet, fields: Partial<JobRecord>, minions: readonly string[]): Planned {
  const jid = `J${ledger.jobs.size}`;
  const targeted = { target: minions, targetType: "list", timeoutMs: world.random.pick([500, 5000]) } as const;
  const createdAt = EPOCH_MS + world.now;
  const job = { jid, requestId: jid, fun: "cmd.run", user: "root", follow: false, createdAt, ...targeted, ...fields };
  const failing = minions.filter(() => world.random.chance(0.15));
  const planned = { job, minions, failing, returnBytes: randomSize(world) };
  ledger.jobs.set(jid, planned);
  return planned;
}

const randomSize = ({ random }: World) => (random.chance(0.25) ? limits.inlineBodyBytesMax + 1 : 40);

async function submit({ world, master }: Fleet, planned: Planned): Promise<void> {
  const { job, minions } = planned;
  world.say(`operator submits ${JSON.stringify(job)}`);
  planned.isAccepted = await master.submit({ job, call: new Uint8Array(randomSize(world)) }, minions);
}

function submitRandom(fleet: Fleet): void {
  const { world, ledger, master } = fleet;
  const { random } = world;
  if (!master.serving) return;
  const batch = {
    sizes: random.pick([[1], [1], [2], [1, 2]]),
    waitMs: random.pick([0, 0, 700]),
    failuresMax: random.pick([undefined, undefined, 1, 2]),
  };
  const fields = {
    fun: random.chance(0.1) ? "test.ping" : "cmd.run",
    expiresAt: random.chance(0.4) ? EPOCH_MS + world.now + 10 * world.delay(10_000) : undefined,
    batch: random.chance(0.35) ? batch : undefined,
  };
  const planned = plan(fleet, fields, random.chance(0.7) ? ledger.minions : [random.pick(ledger.minions)]);
  const cancel = () => {
    world.say(`operator cancels ${planned.job.jid}`);
    planned.wasCancelled = true;
    master.serving?.board.cancel(planned.job.jid).catch(() => {});
  };
  void submit(fleet, planned).then(() => random.chance(0.25) && world.after(world.delay(20_000), cancel));
}

function startOwn(fleet: Fleet): void {
  const { world, master } = fleet;
  const minion = world.random.pick(fleet.minions);
  if (!minion.table) return;
  const planned = Object.assign(plan(fleet, {}, [minion.id]), { isOwn: true });
  const { jid } = planned.job;
  world.say(`${minion.id} has ${jid} due`);
  minion.startOwn(jid, world.random.chance(0.2));
  function cancel() {
    const known = master.serving?.board.jobOf(minion.id, jid);
    planned.wasCancelled = known !== undefined;
    if (known) master.serving.board.cancel(known.jid).catch(() => {});
  }
  if (world.random.chance(0.25)) world.after(world.delay(20_000), cancel);
}

/** Each seed has only some kinds of fault, so that no kind always hides another. Half of them follow a job closely. */
function schedule(fleet: Fleet): void {
  const { world, minions } = fleet;
  const { random } = world;
  const jobTimes = Array.from({ length: random.between(8, 22) }, () => random.below(FAULTY_MS));
  for (const time of jobTimes) world.after(time, () => (random.chance(0.3) ? startOwn : submitRandom)(fleet));
  const kinds = Object.keys(FAULTS).filter(() => random.chance(0.5));
  for (let left = kinds.length > 0 ? random.between(4, 30) : 0; left > 0; left--) {
    const [kind, minion] = [random.pick(kinds), random.pick(minions)];
    const time = random.chance(0.5) ? random.pick(jobTimes) + world.delay(3000) - 1 : random.below(FAULTY_MS);
    world.after(Math.min(time, FAULTY_MS - 1), () => {
      world.say(`fault: ${kind} (${minion.id})`);
      FAULTS[kind](fleet, minion);
    });
  }
}

async function settle({ world, master, minions }: Fleet, notBefore: number): Promise<void> {
  const isIdle = ({ id, table, machine }: Minion) =>
    table?.jobs.size === 0 && machine.isClean && master.serving.roster.linkTo(id);
  const isQuiet = () => world.now >= notBefore && master.serving?.board.jobs.size === 0 && minions.every(isIdle);
  world.require(await world.runUntil(isQuiet, notBefore + SETTLING_MS_MAX), "the fleet never came to rest");
}

async function runFleet(world: World): Promise<string[]> {
  const ids = Array.from({ length: world.random.between(2, 4) }, (_, index) => `m${index}`);
  const ledger = new Ledger(world, ids);
  const master = new Master(world, ledger);
  const fleet = { world, ledger, master, minions: ids.map((id) => new Minion(id, world, ledger, master)) };
  for (const daemon of [master, ...fleet.minions]) world.after(0, () => void daemon.start());
  schedule(fleet);
  world.after(FAULTY_MS, () => (master.diesAtCommit = false));
  // By then, every stall and outage has ended and been noticed.
  await settle(fleet, FAULTY_MS + 60_000);

  if (world.violations.length === 0) {
    const probe = plan(fleet, {}, ids);
    world.after(0, () => void submit(fleet, probe));
    await settle(fleet, world.now + 1);
    const isServed = master.database.hosts(probe.job.jid).filter(({ status }) => status === "returned");
    world.require(isServed.length === ids.length, "the fleet did not serve a job after the faults had stopped");
  }
  const statuses = ledger.audit(master.database);
  master.database.close();
  return statuses;
}

export async function simulate(seed: number) {
  const world = new World(seed);
  const { pick } = world.random;
  const usual = { ...limits };
  // Small enough for a short run to reach them.
  Object.assign(limits, {
    openJobsPerHostMax: pick([3, 1000]),
    ownOpenJobsMax: pick([2, 128]),
    unacknowledgedMax: pick([1, 16]),
    deliverMs: pick([15_000, 60_000]),
    startMs: pick([60_000, 120_000]),
  });
  try {
    const statuses = await runFleet(world);
    return { statuses, violations: world.violations, trace: world.trace };
  } finally {
    Object.assign(limits, usual);
  }
}
