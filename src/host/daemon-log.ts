// A daemon's log. Lines are written off the event loop, so a stderr that nobody reads costs lines, never a stall.
import { close, write } from "node:fs";
import { limits } from "../config/limits.ts";
import { errorCode } from "../value/failure.ts";
import { LOG_LEVELS, Logger, type LogLevel } from "./log.ts";
import { tally } from "./tally.ts";

export interface LogTargets {
  /** For stderr. */
  readonly level: LogLevel;
  /** The log closes the descriptor when it has moved on. */
  readonly file: { readonly fd: number; readonly level: LogLevel } | undefined;
}

const STDERR = 2;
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
  private readonly stderr = new LineWriter(STDERR, "info");
  private file: LineWriter | undefined;
  private second = { start: 0, faults: 0 };

  constructor(targets: LogTargets, format: "text" | "json") {
    this.logger = new Logger("warning", format, (line, level, text) => {
      if (rank(level) >= rank("warning") && !this.noteFault(level, text)) return;
      for (const writer of [this.stderr, this.file])
        if (writer && rank(level) >= rank(writer.level) && !writer.add(line)) this.droppedLines++;
    });
    this.moveTo(targets);
  }

  /** Lines that are waiting still go to the file that they were logged for, and before any later one is written. */
  moveTo({ level, file }: LogTargets): void {
    const closed = this.file?.close();
    this.file = file && new LineWriter(file.fd, file.level, closed);
    this.stderr.level = level;
    this.logger.setLevel(LOG_LEVELS[Math.min(rank("warning"), rank(level), rank(file?.level ?? level))] ?? "warning");
  }

  async flush(): Promise<void> {
    const deadline = performance.now() + FLUSH_MS_MAX;
    while ((this.stderr.isWriting || this.file?.isWriting) && performance.now() < deadline) await Bun.sleep(1);
  }

  private noteFault(level: LogLevel, text: string): boolean {
    tally("log_faults", level);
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
  private onIdle: (() => void) | undefined;

  constructor(
    private readonly fd: number,
    public level: LogLevel,
    notBefore?: Promise<void>,
  ) {
    this.isWriting = notBefore !== undefined;
    void notBefore?.then(() => this.writeOn(Buffer.alloc(0)));
  }

  /** Resolves when all its lines are written. */
  close(): Promise<void> {
    return new Promise((resolve) => {
      this.onIdle = () => close(this.fd, () => resolve());
      if (!this.isWriting) this.onIdle();
    });
  }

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
    if (!this.isWriting) return void this.onIdle?.();
    write(this.fd, bytes, (error, written) => {
      if (errorCode(error) === "EAGAIN") setTimeout(() => this.writeOn(bytes), RETRY_MS);
      else this.writeOn(bytes.subarray(error ? bytes.length : written));
    });
  }
}
