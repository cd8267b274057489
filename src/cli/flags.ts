// How a command is declared. One declaration gives its typed flags, the settings that they override, and its help.
import type { Arg } from "../value/arg.ts";
import { Failure } from "../value/failure.ts";
import type { Dict, Value } from "../value/value.ts";

/** A command line that cannot be understood. */
export class UsageFailure extends Failure {
  override name = "UsageFailure";
}

interface FlagParts<T> {
  /** With their dashes. */
  readonly names: readonly string[];
  /** What help calls the flag's value. A flag without one is a switch. */
  readonly placeholder: string | undefined;
  readonly doc: string;
  /** The default, for help. */
  readonly fallback?: Value | undefined;
  /** All that its value may be, for completion. */
  readonly choices?: readonly string[] | undefined;
  /** `given` has one entry for each time that the flag was typed. */
  readonly read: (name: string, given: readonly string[]) => T;
  readonly setting?: { readonly key: string; readonly value: Value | undefined };
  readonly isRefused?: boolean;
  /** The heading that help lists it under. */
  readonly group?: string;
}

export class Flag<T> {
  constructor(readonly parts: FlagParts<T>) {}

  /** When typed, the flag overrides the setting `key`: with `value`, or else with its own. */
  sets(this: Flag<T & (Value | undefined)>, key: string, value?: Value): Flag<T> {
    return new Flag({ ...this.parts, setting: { key, value } });
  }
}

export type FlagTable = Readonly<Record<string, Flag<unknown>>>;
export type FlagValues<Table extends FlagTable> = {
  readonly [K in keyof Table]: Table[K] extends Flag<infer T> ? T : never;
};

/** A spelling is written as help shows it: `-t, --timeout=SECONDS`. */
function spelt(spelling: string): { names: string[]; placeholder: string | undefined } {
  const [names = "", placeholder] = spelling.split("=");
  return { names: names.split(", "), placeholder };
}

export const flag = {
  switch: (spelling: string, doc: string) =>
    new Flag({ ...spelt(spelling), doc, read: (_, given) => given.length > 0 }),
  /** `field` gives the type, check, default and documentation. The last value typed counts. */
  value: <T>(spelling: string, field: Arg<T>) =>
    new Flag({
      ...spelt(spelling),
      doc: field.parts.doc,
      fallback: field.parts.fallback?.shown,
      choices: /^one of (.*)/.exec(field.parts.expects)?.[1]?.split(", "),
      read: (name, given) => field.read(name, given.at(-1)),
    }),
  /** May be typed several times. */
  values: <T>(spelling: string, field: Arg<T>) =>
    new Flag({
      ...spelt(spelling),
      doc: field.parts.doc,
      read: (name, given) => given.map((text) => field.read(name, text)),
    }),
  /** A flag that Salt honours and we do not. */
  unsupported: (spelling: string, why: string) =>
    new Flag({
      ...spelt(spelling),
      doc: why,
      isRefused: true,
      read(name, given) {
        if (given.length > 0) throw new UsageFailure(`'${name}' is not supported. ${why}`);
      },
    }),
};

/** Flags that help lists together, under `heading`. */
export function flagGroup<Table extends FlagTable>(heading: string, table: Table): Table {
  const entries = Object.entries(table).map(([key, { parts }]) => [key, new Flag({ ...parts, group: heading })]);
  return Object.fromEntries(entries) as Table;
}

export interface Invocation<Table extends FlagTable = FlagTable> {
  /** The command as it was started: `saltbox call`, or `salt-call`. */
  readonly name: string;
  readonly flags: FlagValues<Table>;
  /** All that is not a flag, in order. */
  readonly words: readonly string[];
  /** What the typed flags override in the configuration. */
  readonly settings: Dict;
}

export interface Command<Table extends FlagTable = FlagTable> {
  /** One sentence. */
  readonly summary: string;
  /** What follows the command's name and flags, such as `FUNCTION [ARGUMENT...]`. With none, words are refused. */
  readonly usage?: string;
  /** Further paragraphs for help. */
  readonly details?: string;
  readonly flags: Table;
  /** What follows the command's name, and what that does. */
  readonly examples: readonly (readonly [words: string, effect: string])[];
  /** Returns the exit status. A thrown `Failure` becomes one message and status 1, or 64 for a `UsageFailure`. */
  run(invocation: Invocation<Table>): number | Promise<number>;
}

export const defineCommand = <Table extends FlagTable>(command: Command<Table>): Command<Table> => command;

/** Every command has these. */
export const infoFlags = flagGroup("Information", {
  help: flag.switch("-h, --help", "Print this help."),
  version: flag.switch("--version", "Print the version."),
  versionsReport: flag.switch("-V, --versions-report", "Print the versions of saltbox and the system."),
});
