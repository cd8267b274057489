// The line on a terminal that counts a job's hosts by status.
import { FINAL_STATUSES, type HostRecord, OPEN_STATUSES, type Status } from "../store/records.ts";
import { STDERR, writeAll } from "./stdio.ts";

/** A job that is done sooner never shows the line. */
const REDRAW_MS = 250;
const ERASE_LINE = "\r\x1b[K";

export class ProgressLine implements Disposable {
  private readonly statuses = new Map<string, Status>();
  private readonly startedAt = performance.now();
  private readonly timer: ReturnType<typeof setInterval> | undefined;
  private isDrawn = false;

  constructor(isShown: boolean) {
    if (isShown) this.timer = setInterval(() => this.draw(), REDRAW_MS);
  }

  update({ minion, status }: HostRecord): void {
    if (this.timer) this.statuses.set(minion, status);
  }

  /** Call it before printing anything else. The next redraw brings the line back. */
  erase(): void {
    if (this.isDrawn) writeAll(STDERR, ERASE_LINE);
    this.isDrawn = false;
  }

  [Symbol.dispose](): void {
    clearInterval(this.timer);
    this.erase();
  }

  private draw(): void {
    const groups = Map.groupBy(this.statuses.values(), (status) => status);
    const counts = [...OPEN_STATUSES, ...FINAL_STATUSES].flatMap((status) => {
      const count = groups.get(status)?.length;
      return count ? [`${count} ${status}`] : [];
    });
    const line = `[${Math.floor((performance.now() - this.startedAt) / 1000)} s] ${counts.join(", ")}`;
    // A line that wrapped could not be erased.
    writeAll(STDERR, ERASE_LINE + line.slice(0, (process.stderr.columns || 80) - 1));
    this.isDrawn = true;
  }
}
