// What became of one state, and the mapping that reports it.
import type { Outcome } from "../../declare/state.ts";
import { type Dict, dict, Float, type Value } from "../../value/value.ts";
import type { Chunk } from "../compile/chunks.ts";

export interface Report extends Outcome {
  /** The name after its slots are filled. */
  readonly name?: Value | undefined;
  readonly warnings?: readonly string[] | undefined;
  /** An `onchanges` or `onfail` was not met. Such a state does not satisfy an `_any` requisite. */
  readonly wasPassedOver?: boolean;
}

export const failed = (comment: string): Report => ({ result: false, comment, changes: new Map() });

export const succeeded = (comment: string): Report => ({ result: true, comment, changes: new Map() });

export const hasChanges = ({ changes }: Report): boolean => changes.size > 0;

export const withWarnings = (report: Report, warnings: readonly string[]): Report =>
  warnings.length > 0 ? { ...report, warnings: [...warnings, ...(report.warnings ?? [])] } : report;

/** What `no_log` leaves of a report: the result, and whether there were changes and warnings. */
export const hidden = ({ shownName }: Chunk, report: Report): Report => ({
  ...report,
  name: shownName,
  comment: "The output is hidden by no_log.",
  changes: dict({ hidden: hasChanges(report) || undefined }),
  data: undefined,
  warnings: report.warnings?.length ? ["Warnings are hidden by no_log."] : undefined,
});

const twoDigits = (part: number): string => (part < 10 ? `0${part}` : `${part}`);

/** When a state's turn came. */
export class Start {
  private readonly date = new Date();
  private readonly steadyMs = performance.now();

  constructor(readonly runNumber: number) {}

  elapsedMs(): number {
    return performance.now() - this.steadyMs;
  }

  /** Local time, to the microsecond. */
  timeText(): string {
    const { date } = this;
    const microseconds = date.getMilliseconds() * 1000 + Math.floor((this.steadyMs % 1) * 1000);
    const clock = `${twoDigits(date.getHours())}:${twoDigits(date.getMinutes())}:${twoDigits(date.getSeconds())}`;
    return `${clock}.${String(microseconds).padStart(6, "0")}`;
  }
}

/** `parallelMs` is the time that a `parallel` state took in its own process. */
export const resultValue = (chunk: Chunk, report: Report, start: Start, parallelMs?: number): Dict =>
  dict({
    name: report.name ?? chunk.name,
    changes: report.changes,
    result: report.result,
    comment: report.comment,
    data: report.data,
    warnings: report.warnings?.length ? [...report.warnings] : undefined,
    __jid__: report.jid,
    __state_ran__: report.wasPassedOver ? false : undefined,
    __parallel__: parallelMs === undefined ? undefined : true,
    __sls__: chunk.sls ?? null,
    __run_num__: start.runNumber,
    start_time: start.timeText(),
    duration: new Float(Math.round((parallelMs ?? start.elapsedMs()) * 1000) / 1000),
    __id__: chunk.id,
  });

/** One line for an operator who follows the run. */
export function resultLine({ id, module, fun }: Chunk, report: Report): string {
  const word = report.result === null ? "pending" : !report.result ? "FAILED" : hasChanges(report) ? "changed" : "ok";
  const cause = report.result === false ? `: ${report.comment.split("\n", 1)[0]}` : "";
  return `${word.padEnd(7)} ${module}.${fun} ${id.split("\n", 1)[0]}${cause}\n`;
}
