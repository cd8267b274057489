// A minion's machine: its clock, its journal and its job processes, all of which outlive the minion.
import type { Finished, JobRunner, RunningJob } from "../../src/jobs/table.ts";
import { Failure } from "../../src/value/failure.ts";
import { NO_BODY } from "../../src/wire/frame.ts";
import { type JobOrder, unfinished } from "../../src/wire/messages.ts";
import { DRIFT_MAX, type Ledger } from "./ledger.ts";
import type { Process, World } from "./world.ts";

/** Without `finished`, it has a live process. */
interface Entry {
  readonly order: JobOrder;
  readonly call: Uint8Array;
  finished?: Finished;
  isRetired?: boolean;
  onEnd?(): void;
}

export class Machine {
  journalId = "0";
  isDiskFull = false;
  private journal = new Map<string, Entry>();
  private bootedAt: number;
  private readonly rate: number;

  constructor(
    readonly id: string,
    private readonly world: World,
    private readonly ledger: Ledger,
  ) {
    this.bootedAt = -world.random.below(1e9);
    this.rate = 1 + (2 * world.random.next() - 1) * DRIFT_MAX;
  }

  steadyMs(): number {
    return (this.world.now - this.bootedAt) * this.rate;
  }

  get liveJids(): string[] {
    return [...this.journal].filter(([, entry]) => !entry.finished).map(([jid]) => jid);
  }

  get isClean(): boolean {
    return this.journal.values().every((entry) => entry.isRetired);
  }

  kill(jid: string): void {
    this.ledger.run(jid, this.id).wasKilled = true;
    this.end(this.journal.get(jid), { outcome: unfinished("died", "It was killed."), body: NO_BODY });
  }

  reboot(): void {
    for (const jid of this.liveJids) this.kill(jid);
    this.bootedAt = this.world.now;
  }

  wipe(): void {
    this.reboot();
    this.journal = new Map();
    this.journalId += "+";
    this.ledger.wipes.push({ minion: this.id, at: this.world.now });
  }

  runnerFor(minion: Process): JobRunner {
    const { world, ledger } = this;
    return {
      recover: async () =>
        [...this.journal.values()]
          .filter((entry) => !entry.isRetired)
          .map((entry) => ({ order: entry.order, call: entry.call, job: this.supervise(entry, minion) })),
      answerAtOnce: ({ jid, fun }) => (fun === "test.ping" ? ledger.returnOf(jid, this.id) : undefined),
      launch: async (order, call) => {
        await minion.sleep(world.delay(200));
        if (this.journal.has(order.jid)) return undefined;
        if (this.isDiskFull) throw new Failure("it cannot write its journal (the disk is full).");
        const entry = { order, call };
        this.journal.set(order.jid, entry);
        ledger.run(order.jid, this.id).wasJournaled = true;
        world.after(world.delay(500), () => this.execute(entry));
        await minion.sleep(world.delay(20));
        return this.supervise(entry, minion);
      },
      keep: async (order, call, outcome) => {
        await minion.sleep(world.delay(200));
        if (this.isDiskFull) throw new Failure("the disk is full");
        this.journal.set(order.jid, { order, call, finished: { outcome, body: NO_BODY } });
        ledger.run(order.jid, this.id).wasJournaled = true;
      },
      retire: async ({ jid }) => {
        await minion.sleep(world.delay(200));
        this.journal.get(jid).isRetired = true;
      },
    };
  }

  private execute(entry: Entry): void {
    const { world, ledger } = this;
    const { jid, startByMs } = entry.order;
    if (entry.finished) return;
    if (this.steadyMs() >= startByMs) {
      this.end(entry, { outcome: unfinished("expired", "It expired while starting."), body: NO_BODY });
      return;
    }
    ledger.started(jid, this.id);
    const spool = () => {
      if (entry.finished) return;
      if (this.isDiskFull) return void world.after(1000, spool);
      ledger.run(jid, this.id).spooledAt = world.now;
      this.end(entry, ledger.returnOf(jid, this.id));
    };
    world.after(world.delay(20_000), spool);
  }

  private end(entry: Entry, finished: Finished): void {
    if (entry.finished) return;
    this.world.say(`${entry.order.jid} ends on ${this.id}: ${finished.outcome.status}`);
    this.ledger.run(entry.order.jid, this.id).isRunning = false;
    entry.finished = finished;
    entry.onEnd?.();
  }

  private supervise(entry: Entry, minion: Process): RunningJob {
    const { world } = this;
    const { promise, resolve } = Promise.withResolvers<Finished>();
    entry.onEnd = () => minion.after(world.delay(50), () => resolve(entry.finished));
    if (entry.finished) entry.onEnd();
    const stop = (cause: string) =>
      world.after(world.delay(2000), () => this.end(entry, { outcome: unfinished("cancelled", cause), body: NO_BODY }));
    return { pid: 1, finished: promise, stop };
  }
}
