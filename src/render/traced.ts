// What passes from one renderer to the next: text or data that remembers where it was written.
import { Failure, type Place } from "../value/failure.ts";
import type { Dict, Value } from "../value/value.ts";
import { JinjaFailure, type JinjaSource, type PrintedString } from "./jinja/index.ts";

export interface TracedText {
  readonly text: string;
  readonly path: string;
  /** Whether it may hold decrypted text, which no message may quote. */
  readonly isSecret: boolean;
  /** Where a line of `text` was written. */
  placeOf(line: number | undefined): Place;
  /** A failure at a line of `text`. It quotes the file as written, never the values that were put in. */
  failure(problem: string, line: number | undefined): Failure;
  printedStrings(): readonly PrintedString[];
}

export interface RenderedData {
  readonly value: Value;
  /** The place, as written, of a key or list item of `value`. */
  readonly placeOf: (container: Dict | Value[], keyOrIndex: Value) => Place | undefined;
  readonly warnings: string[];
}

export const unplaced = (value: Value): RenderedData => ({ value, placeOf: () => undefined, warnings: [] });

export const failureAt = (problem: string, source: JinjaSource, line: number | undefined): Failure =>
  line === undefined ? new Failure(`${source.path}: ${problem}`) : new JinjaFailure(problem, { source, line });

export const asWritten = (source: JinjaSource): TracedText => ({
  text: source.text,
  path: source.path,
  isSecret: false,
  placeOf: (line) => ({ file: source.path, line }),
  failure: (problem, line) => failureAt(problem, source, line),
  printedStrings: () => [],
});

/** Text whose lines are no longer those of its file. */
export const untraced = (text: string, path: string): TracedText => ({
  text,
  path,
  isSecret: true,
  placeOf: () => ({ file: path }),
  failure: (problem) => new Failure(`${path}: ${problem}`),
  printedStrings: () => [],
});
