// Only the leader of a cluster has the queues. It tells the other masters which are full, so that they too refuse a
// sender, who can try again, rather than accept an event that would get no reaction.
import { limits } from "../../config/limits.ts";
import type { Clock, Timer } from "../../host/clock.ts";
import type { ClusterChange } from "../../store/postgres/news.ts";
import type { Cluster } from "../cluster/cluster.ts";
import type { FileQueue } from "./queue.ts";

const TOPIC = "reactor-full";
/** What a leader said counts for this many of its pauses, in case it has gone. */
const LIFE = 6;

/** For each file, the minions that have no room, where "" stands for all. */
type Report = [file: string, sources: string[]][];

export class Fullness {
  private heard = new Map<string, string[]>();
  private heardAt = 0;
  private timer: Timer | undefined;

  constructor(
    private readonly cluster: Cluster,
    private readonly clock: Clock,
    private readonly queues: ReadonlyMap<string, FileQueue>,
  ) {}

  isFull(file: string, source: string): boolean {
    const sources = this.heard.get(file);
    if (!sources || this.cluster.isLeader || this.clock.steadyMs() - this.heardAt > LIFE * limits.reactorFullTellMs)
      return false;
    return sources.includes("") || sources.includes(source);
  }

  hear(change: ClusterChange): void {
    if (change.op !== "word" || change.topic !== TOPIC) return;
    [this.heard, this.heardAt] = [new Map(change.data as Report), this.clock.steadyMs()];
  }

  /** It goes on telling until all have room. */
  tell(): void {
    if (this.timer) return;
    const all: Report = Array.from(this.queues, ([file, queue]) => [file, queue.fullSources()]);
    const data = all.filter(([, sources]) => sources.length > 0);
    this.cluster.tell({ op: "word", topic: TOPIC, data });
    if (data.length === 0) return;
    this.timer = this.clock.after(limits.reactorFullTellMs, () => {
      this.timer = undefined;
      this.tell();
    });
  }

  close(): void {
    this.timer?.cancel();
  }
}
