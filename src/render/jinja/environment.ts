// What a caller gives the engine, and what it gets back.
import type { Place } from "../../value/failure.ts";
import type { Dict, Value } from "../../value/value.ts";
import type { Undefined } from "./objects.ts";

export interface JinjaSource {
  readonly text: string;
  /** The name in messages. Within one render, sources with the same path are one module. */
  readonly path: string;
  /** Seen ahead of the globals when the file is rendered itself, or is imported or included without context. */
  readonly variables?: Dict;
}

/** Names looked up on first use, so that a rare group can be loaded late. A `Map` fits. */
export interface Table<T> {
  get(name: string): T | undefined;
  /** Read only for suggestions and for `CallContext.variables`. */
  keys(): Iterable<Value>;
}

export interface SyntaxOptions {
  readonly blockStart: string;
  readonly blockEnd: string;
  readonly variableStart: string;
  readonly variableEnd: string;
  readonly commentStart: string;
  readonly commentEnd: string;
  readonly lineStatementPrefix: string | null;
  readonly lineCommentPrefix: string | null;
  readonly trimBlocks: boolean;
  readonly lstripBlocks: boolean;
  readonly newlineSequence: string;
  readonly keepTrailingNewline: boolean;
}

/** Its tables come before Jinja's own filters, tests and globals. */
export interface JinjaEnvironment {
  readonly syntax?: Partial<SyntaxOptions>;
  /** An undefined value prints as nothing, is false and is empty, instead of failing. */
  readonly allowUndefined?: boolean;
  readonly globals?: Table<Value>;
  /** The tags `load_yaml` and `import_yaml` hand text to the filter `load_yaml`; likewise for `json` and `text`. */
  readonly filters?: Table<Callable>;
  readonly tests?: Table<Callable>;
  /** Finds the file that `importer` names, once a render for each pair. Undefined means that there is none. */
  load?(name: string, importer: JinjaSource): JinjaSource | undefined;
  /** Hears how long each `profile` block took. */
  profile?(label: string, seconds: number): void;
  readonly guard?: PrintGuard | undefined;
}

/** Chooses what the final output holds in place of each printed value. The template itself sees only the real text. */
export interface PrintGuard {
  /** A `{{ }}` is about to be evaluated. */
  beginPrint(): void;
  standIn(value: Value, text: string): string;
  /** The output of a macro, block or file has become a value. `guarded` is that text with its stand-ins. */
  captured(text: string, guarded: string): void;
  /** The filter to use in place of this one. */
  watch(name: string, filter: Callable): Callable;
}

/** A filter, test or function. Filters and tests get their subject as the first argument. Throw `Failure` to fail. */
export type Callable = (positional: readonly Value[], keywords: Dict, context: CallContext) => Value;

/** The render in progress, as a callable sees it. */
export interface CallContext {
  readonly environment: JinjaEnvironment;
  readonly autoescape: boolean;
  /** The line being run. */
  readonly place: Place;
  /** These two fail, with a suggestion, when the name is unknown. */
  filter(name: string): Callable;
  test(name: string): Callable;
  /** An undefined value. `reason` is the message that a use of it fails with. */
  missing(reason: () => string): Undefined;
  /** The globals and the top-level variables of the running template. */
  variables(): Dict;
}

/** A `{{ }}` whose value was a plain string. */
export interface PrintedString {
  readonly text: string;
  /** Where it starts in the output: the index, and the line counted from 1. */
  readonly offset: number;
  readonly line: number;
  readonly place: Place;
}

export interface Rendered {
  /** As in Jinja, one final newline of the source is dropped unless `keepTrailingNewline` is set. */
  readonly text: string;
  /** The source line that wrote a line of the output, counted from 1. The map is built on first use. */
  placeOf(line: number): Place | undefined;
  /** In output order, those inside macros and includes too. */
  printedStrings(): PrintedString[];
}
