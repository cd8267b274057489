// A daemon's log. Lines are written off the event loop, so a stderr that nobody reads costs lines, never a stall.
import { write } from "node:fs";
import { limits } from "../config/limits.ts";
import { errorCode } from "../value/failure.ts";
import { LOG_LEVELS, Logger, type LogLevel } from "./log.ts";

export interface LogTarget {
  readonly fd: number;
  readonly level: LogLevel;
}

const FAULTS_KEPT = 20;
/** Warnings and errors in one second. Past that they are counted, since a peer can set them off at will. */
const FAULTS_PER_SECOND = 50;
const RETRY_MS = 20;
const FLUSH_MS_MAX = 1000;

const rank = (level: LogLevel) => LOG_LEVELS.indexOf(level);

export class DaemonLog {
  readonly logger: Logger;
  /** The latest warnings and errors, for `saltbox status`. */
  readonly faults: string[] = [];
  droppedLines = 0;
  private readonly writers: LineWriter[];
  private second = { start: 0, faults: 0 };

  constructor(targets: readonly LogTarget[], format: "text" | "json") {
    this.writers = targets.map((target) => new LineWriter(target));
    const lowest = LOG_LEVELS[Math.min(rank("warning"), ...targets.map(({ level }) => rank(level)))] ?? "warning";
    this.logger = new Logger(lowest, format, (line, level, text) => {
      if (rank(level) >= rank("warning") && !this.noteFault(text)) return;
      for (const writer of this.writers)
        if (rank(level) >= rank(writer.target.level) && !writer.add(line)) this.droppedLines++;
    });
  }

  async flush(): Promise<void> {
    const deadline = performance.now() + FLUSH_MS_MAX;
    while (this.writers.some((writer) => writer.isWriting) && performance.now() < deadline) await Bun.sleep(1);
  }

  private noteFault(text: string): boolean {
    const now = performance.now();
    if (now - this.second.start > 1000) this.second = { start: now, faults: 0 };
    if (++this.second.faults > FAULTS_PER_SECOND) {
      this.droppedLines++;
      return false;
    }
    this.faults.push(`${new Date().toISOString()} ${text.slice(0, 500)}`);
    if (this.faults.length > FAULTS_KEPT) this.faults.shift();
    return true;
  }
}

class LineWriter {
  isWriting = false;
  private backlog = "";

  constructor(readonly target: LogTarget) {}

  add(line: string): boolean {
    if (this.backlog.length > limits.logBacklogBytesMax) return false;
    this.backlog += line;
    if (!this.isWriting) this.writeOn(Buffer.alloc(0));
    return true;
  }

  private writeOn(left: Buffer): void {
    const bytes = left.length > 0 ? left : Buffer.from(this.backlog);
    if (left.length === 0) this.backlog = "";
    this.isWriting = bytes.length > 0;
    if (!this.isWriting) return;
    write(this.target.fd, bytes, (error, written) => {
      if (errorCode(error) === "EAGAIN") setTimeout(() => this.writeOn(bytes), RETRY_MS);
      else this.writeOn(bytes.subarray(error ? bytes.length : written));
    });
  }
}
