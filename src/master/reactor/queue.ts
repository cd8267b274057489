// The events that wait for one reaction file, and which of them goes next. Each file has its own queue and its own
// rates, and within a file minions take turns, so a flood delays only itself.
import { limits } from "../../config/limits.ts";
import type { Clock, Timer } from "../../host/clock.ts";
import type { ChainPlace } from "./chains.ts";

/** An event, without its data, which stays in the store. */
export interface Waiting extends ChainPlace {
  readonly number: number;
  /** Names its jobs. It is the same for both copies of a beacon's event that was sent again. */
  readonly key: string;
  readonly tag: string;
  /** The minion that it is from or about, or "". */
  readonly source: string;
  readonly bytes: number;
}

export interface Rendering {
  readonly jobCount: number;
  /** Resolves once the jobs are stored, to the jids of those that run on the master. */
  readonly started: Promise<readonly string[]>;
}

export interface QueueParts {
  readonly clock: Clock;
  /** Jobs a second. */
  rate(): number;
  minionRate(): number;
  /** How many of the file's jobs may be unfinished on the master. Half of them may be for one minion. */
  runnersMax(): number;
  isUnfinished(jid: string): boolean;
  /** It never fails. */
  react(event: Waiting): Promise<Rendering>;
}

/** After a quiet time, this much of the rate can be used at once. */
const BURST_MS = 1000;
/** While a file waits for its runners, it looks this often whether one has ended. */
const RUNNERS_LOOK_MS = 50;

interface Source {
  count: number;
  bytes: number;
  /** One minion's events start their jobs one after another. */
  isBusy: boolean;
  /** When the jobs so far will have been paid for. */
  paidAt: number;
}

export class FileQueue {
  /** By depth, then by source in the order of their turns. */
  private readonly lanes = new Map<number, Map<string, Waiting[]>>();
  private readonly sources = new Map<string, Source>();
  private readonly total: Source = { count: 0, bytes: 0, isBusy: false, paidAt: 0 };
  /** The source of each unfinished runner. */
  private readonly runners = new Map<string, string>();
  private startingCount = 0;
  private turn = 0;
  private timer: Timer | undefined;

  constructor(private readonly parts: QueueParts) {}

  /** The limits count `times` over. */
  hasRoom(source: string, times = 1): boolean {
    const fits = ({ count, bytes }: Source, countMax: number, bytesMax: number) =>
      count < times * countMax && bytes < times * bytesMax;
    if (!fits(this.total, limits.reactorEventsMax, limits.reactorBytesMax)) return false;
    const own = source === "" ? undefined : this.sources.get(source);
    return !own || fits(own, limits.reactorMinionEventsMax, limits.reactorMinionBytesMax);
  }

  /** Those without room. If none has any, that is just "". */
  fullSources(): string[] {
    return this.hasRoom("") ? [...this.sources.keys().filter((source) => !this.hasRoom(source))] : [""];
  }

  add(event: Waiting): void {
    const own = this.sources.getOrInsert(event.source, { count: 0, bytes: 0, isBusy: false, paidAt: 0 });
    for (const tally of [own, this.total]) {
      tally.count++;
      tally.bytes += event.bytes;
    }
    this.lanes.getOrInsert(event.depth, new Map()).getOrInsert(event.source, []).push(event);
    this.advance();
  }

  close(): void {
    this.timer?.cancel();
    this.lanes.clear();
  }

  private advance(): void {
    if (this.total.isBusy) return;
    this.timer?.cancel();
    const now = this.parts.clock.steadyMs();
    if (this.sources.size > 2 * this.total.count) {
      for (const [name, { count, paidAt }] of this.sources) if (count === 0 && paidAt <= now) this.sources.delete(name);
    }
    if (this.lanes.size === 0) return;
    const waitMs = this.startNext(now);
    if (waitMs > 0 && Number.isFinite(waitMs)) this.timer = this.parts.clock.after(waitMs, () => this.advance());
  }

  /** Zero if an event was taken; otherwise the time until one may be ready. */
  private startNext(now: number): number {
    for (const jid of this.runners.keys()) if (!this.parts.isUnfinished(jid)) this.runners.delete(jid);
    const runnersMax = this.parts.runnersMax();
    const sharedWaitMs = waitOf(this.total, now, this.runners.size + this.startingCount >= runnersMax);
    if (sharedWaitMs > 0) return sharedWaitMs;
    const runners = Map.groupBy(this.runners.values(), (source) => source);
    // Every other turn goes to the deepest event, so that a loop meets the depth limit before it has spread far.
    const depths = [...this.lanes].sort(([a], [b]) => (this.turn % 2 === 0 ? a - b : b - a));
    let leastMs = Number.POSITIVE_INFINITY;
    for (const [depth, lanes] of depths) {
      for (const [source, lane] of lanes) {
        const own = this.sources.get(source);
        if (!own || own.isBusy) continue;
        const waitMs = source === "" ? 0 : waitOf(own, now, (runners.get(source)?.length ?? 0) >= runnersMax / 2);
        const event = waitMs === 0 ? lane.shift() : undefined;
        leastMs = Math.min(leastMs, waitMs);
        if (!event) continue;
        lanes.delete(source);
        if (lane.length > 0) lanes.set(source, lane);
        if (lanes.size === 0) this.lanes.delete(depth);
        void this.run(event, own);
        return 0;
      }
    }
    return leastMs;
  }

  /** The file renders for one event at a time, and goes on to another minion's while the store takes the jobs. */
  private async run(event: Waiting, own: Source): Promise<void> {
    const { clock, rate, minionRate, react } = this.parts;
    this.turn++;
    own.isBusy = this.total.isBusy = true;
    const { jobCount, started } = await react(event);
    const now = clock.steadyMs();
    this.total.paidAt = Math.max(now, this.total.paidAt) + (jobCount * 1000) / rate();
    own.paidAt = Math.max(now, own.paidAt) + (jobCount * 1000) / minionRate();
    this.total.isBusy = false;
    this.startingCount++;
    this.advance();
    for (const jid of await started) this.runners.set(jid, event.source);
    this.startingCount--;
    own.isBusy = false;
    for (const tally of [own, this.total]) {
      tally.count--;
      tally.bytes -= event.bytes;
    }
    this.advance();
  }
}

const waitOf = ({ paidAt }: Source, now: number, hasAllRunners: boolean): number =>
  Math.max(hasAllRunners ? RUNNERS_LOOK_MS : 0, Math.ceil(paidAt - BURST_MS - now + 1));
