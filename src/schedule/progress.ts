// What the scheduler remembers of each job from one run of the daemon to the next. Only the daemon writes it.
import { existsSync, readFileSync, renameSync } from "node:fs";
import { writeFile } from "node:fs/promises";
import { writeAtomically } from "../host/atomic-file.ts";
import type { Logger } from "../host/log.ts";
import { messageOf } from "../value/failure.ts";
import { progressFile } from "./paths.ts";
import type { Position } from "./timeline.ts";

const FORMAT = 1;

export interface JobProgress {
  readonly position: Position;
  readonly isEnabled: boolean;
  lastRunAt?: number | undefined;
  /** Of the last time that the job was due, if it did not run then. */
  skipped?: { readonly at: number; readonly reason: string; readonly cause: string } | undefined;
  /** From `run_after_skip_range`. */
  makeUpAt?: number | undefined;
  /** The times of `run_explicit` up to this one have been dealt with. */
  extrasDoneTo?: number | undefined;
}

export type Progress = ReadonlyMap<string, JobProgress>;

export class ProgressFile {
  private readonly path: string;
  private unsaved: (() => Progress) | undefined;
  private writing: (() => Progress) | undefined;
  private mayWrite = true;
  private isFailing = false;

  constructor(
    dataDir: string,
    private readonly log: Logger,
  ) {
    this.path = progressFile(dataDir);
  }

  read(): Progress {
    try {
      if (!existsSync(this.path)) return new Map();
      const { format, jobs } = JSON.parse(readFileSync(this.path, "utf8"));
      if (format === FORMAT) return new Map(jobs);
      this.mayWrite = false;
      this.log.error(`${this.path} is not of format ${FORMAT}, and is left alone. Schedules count from now.`);
    } catch (error) {
      this.log.error(`Cannot read ${this.path}. Schedules count from now. ${messageOf(error)}`);
    }
    return new Map();
  }

  /** It writes in the background, and saves that come meanwhile share the next write. */
  save(progress: () => Progress): void {
    this.unsaved = progress;
    if (!this.writing) void this.writeBehind();
  }

  close(): void {
    const last = this.unsaved ?? this.writing;
    try {
      if (last && this.mayWrite) writeAtomically(this.path, textOf(last()), { mode: 0o600 });
    } catch (error) {
      this.complain(error);
    }
    this.mayWrite = false;
  }

  private async writeBehind(): Promise<void> {
    const draft = `${this.path}.new`;
    while (this.unsaved && this.mayWrite) {
      const progress = this.unsaved;
      [this.writing, this.unsaved] = [progress, undefined];
      try {
        await writeFile(draft, textOf(progress()), { mode: 0o600, flush: true });
        // In this turn, so that it cannot land on what `close` wrote.
        if (this.mayWrite) renameSync(draft, this.path);
        this.isFailing = false;
      } catch (error) {
        this.complain(error);
      }
    }
    this.writing = undefined;
  }

  private complain(error: unknown): void {
    if (!this.isFailing) this.log.error(`Cannot note the schedules' last runs in ${this.path}. ${messageOf(error)}`);
    this.isFailing = true;
  }
}

const textOf = (progress: Progress): string => JSON.stringify({ format: FORMAT, jobs: [...progress] });
