// Group commit: writes that are made while one commit is under way share the next.
import { Failure } from "../../value/failure.ts";
import { bulkOf, type Change } from "../store.ts";
import { type Group, HAND_OVER_BYTES, HandOver } from "./hand-over.ts";

interface QueuedWrite {
  readonly changes: readonly Change[];
  readonly bytes: number;
  resolve(): void;
  reject(error: unknown): void;
}

export class WriteQueue {
  /** Writes that are not durable yet. */
  waiting = 0;
  private readonly queue: QueuedWrite[] = [];
  private queuedBytes = 0;
  /** One for each group that may be with the store's thread. With two, it need not wait for us between them. */
  private readonly freeHandOvers = [new HandOver(), new HandOver()];
  private readonly underWay = new Set<Promise<void>>();
  private isSendDue = false;

  /** `commit` works through groups in the order given, and tells each write's error. */
  constructor(private readonly commit: (group: Group) => Promise<(string | undefined)[]>) {}

  add(changes: readonly Change[]): Promise<void> {
    const bytes = changes.reduce((sum, change) => sum + bulkOf(change), 0);
    const { promise, resolve, reject } = Promise.withResolvers<void>();
    this.queue.push({ changes, bytes, resolve, reject });
    this.queuedBytes += bytes;
    this.waiting++;
    // Lets the rest of this turn's writes join the first.
    if (!this.isSendDue) queueMicrotask(() => this.sendWhatIsReady());
    this.isSendDue = true;
    return promise;
  }

  async finished(): Promise<void> {
    this.sendWhatIsReady();
    while (this.underWay.size > 0) await Promise.all(this.underWay);
  }

  /** A group goes behind another only when it is full, since waiting could then save no sync. */
  private sendWhatIsReady(): void {
    this.isSendDue = false;
    while (this.queue.length > 0 && (this.underWay.size === 0 || this.queuedBytes > HAND_OVER_BYTES)) {
      const handOver = this.freeHandOvers.pop();
      if (!handOver) return;
      const sent: Promise<void> = this.send(this.takeGroup(), handOver).then(() => {
        this.underWay.delete(sent);
        this.freeHandOvers.push(handOver);
        this.sendWhatIsReady();
      });
      this.underWay.add(sent);
    }
  }

  private takeGroup(): QueuedWrite[] {
    let [count, bytes] = [0, 0];
    for (const write of this.queue) {
      if (bytes > 0 && bytes + write.bytes > HAND_OVER_BYTES) break;
      count++;
      bytes += write.bytes;
    }
    this.queuedBytes -= bytes;
    return this.queue.splice(0, count);
  }

  private async send(group: readonly QueuedWrite[], handOver: HandOver): Promise<void> {
    const errors = await this.commit(handOver.stage(group.map(({ changes }) => changes))).catch((error: Error) =>
      group.map(() => error.message),
    );
    this.waiting -= group.length;
    for (const [index, write] of group.entries()) {
      const error = errors[index];
      if (error === undefined) write.resolve();
      else write.reject(new Failure(`The master cannot write to its store: ${error}.`));
    }
  }
}
