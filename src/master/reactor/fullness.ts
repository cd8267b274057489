// Only the leader of a cluster has the queues. It tells the other masters which are full, so that they too refuse a
// sender, who can try again, rather than accept an event that would get no reaction.

import { limits } from "../../config/limits.ts";
import type { Timer } from "../../host/clock.ts";
import type { Words } from "../cluster/words.ts";
import type { Core } from "../core.ts";
import type { FileQueue } from "./queue.ts";

/** What a leader said counts for this many of its pauses, in case it has gone. */
const LIFE = 6;

export class Fullness {
  private heard = new Map<string, string[]>();
  private heardAt = 0;
  private timer: Timer | undefined;

  constructor(
    private readonly core: Core,
    private readonly words: Words,
    private readonly queues: ReadonlyMap<string, FileQueue>,
  ) {
    words.hear("reactor-full", (report) => {
      [this.heard, this.heardAt] = [new Map(report), core.clock.steadyMs()];
    });
  }

  isFull(file: string, source: string): boolean {
    const sources = this.heard.get(file);
    if (!sources || this.core.leads() || this.core.clock.steadyMs() - this.heardAt > LIFE * limits.reactorFullTellMs)
      return false;
    return sources.includes("") || sources.includes(source);
  }

  /** It goes on telling until all have room. */
  tell(): void {
    if (this.timer) return;
    const all = Array.from(this.queues, ([file, queue]): [string, string[]] => [file, queue.fullSources()]);
    const data = all.filter(([, sources]) => sources.length > 0);
    this.words.say("reactor-full", data);
    if (data.length === 0) return;
    this.timer = this.core.clock.after(limits.reactorFullTellMs, () => {
      this.timer = undefined;
      this.tell();
    });
  }

  close(): void {
    this.timer?.cancel();
  }
}
