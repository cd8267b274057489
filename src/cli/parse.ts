// Reads a command line by the rules of Python's optparse, which Salt's commands follow.
import { parseArgs } from "node:util";
import { ArgumentFailure } from "../value/failure.ts";
import { suggestion } from "../value/suggest.ts";
import type { Dict, Value } from "../value/value.ts";
import { type Flag, type FlagTable, type FlagValues, UsageFailure } from "./flags.ts";

type Spellings = ReadonlyMap<string, Flag<unknown>>;

export interface CommandLine {
  /** For each flag that was typed: its last spelling, and each of its values. */
  readonly typed: ReadonlyMap<Flag<unknown>, { readonly name: string; readonly values: readonly string[] }>;
  readonly words: readonly string[];
}

/** Flags may stand anywhere before `--`, and a long one may be cut short while it stays unambiguous. */
export function splitCommandLine(known: readonly Flag<unknown>[], args: readonly string[]): CommandLine {
  const spellings: Spellings = new Map(known.flatMap((flag) => flag.parts.names.map((name) => [name, flag])));
  const typed = new Map<Flag<unknown>, { name: string; values: string[] }>();
  const words: string[] = [];
  const options = optionsWithValues(spellings, args);
  for (const token of parseArgs({ args: [...args], options, strict: false, tokens: true }).tokens) {
    if (token.kind === "positional") words.push(token.value);
    if (token.kind !== "option") continue;
    const [name, flag] = flagSpelt(spellings, token.rawName);
    const { placeholder } = flag.parts;
    if (placeholder && token.value === undefined) throw new UsageFailure(`'${name}' needs a value (${placeholder}).`);
    if (!placeholder && token.value !== undefined) throw new UsageFailure(`'${name}' takes no value.`);
    typed.set(flag, { name, values: [...(typed.get(flag)?.values ?? []), token.value ?? ""] });
  }
  return { typed, words };
}

/** All that `parseArgs` has to know is which spellings consume a value, the shortened ones included. */
function optionsWithValues(spellings: Spellings, args: readonly string[]): Record<string, { type: "string" }> {
  const shortNames = [...spellings.keys()].filter((name) => !name.startsWith("--"));
  const names = [...shortNames, ...args.filter((word) => /^--[^=]+$/.test(word))];
  const withValues = names.filter((name) => matches(spellings, name)[0]?.[1].parts.placeholder);
  return Object.fromEntries(withValues.map((name) => [name.replace(/^--?/, ""), { type: "string" }]));
}

function matches(spellings: Spellings, typed: string): [string, Flag<unknown>][] {
  const exact = spellings.get(typed);
  if (exact) return [[typed, exact]];
  return typed.startsWith("--") ? [...spellings].filter(([name]) => name.startsWith(typed)) : [];
}

function flagSpelt(spellings: Spellings, typed: string): [string, Flag<unknown>] {
  const found = matches(spellings, typed);
  const [first] = found;
  if (!first) {
    const remedy = typed.startsWith("--")
      ? suggestion(typed, spellings.keys())
      : " Put -- before arguments that start with a dash.";
    throw new UsageFailure(`There is no flag '${typed}'.${remedy}`);
  }
  if (found.some(([, flag]) => flag !== first[1])) {
    throw new UsageFailure(`'${typed}' could mean ${found.map(([name]) => name).join(", ")}.`);
  }
  return first;
}

/** Checks and converts the values of the flags in `table`. */
export function readFlags<Table extends FlagTable>(
  table: Table,
  { typed }: CommandLine,
): { flags: FlagValues<Table>; settings: Dict } {
  const flags: Record<string, unknown> = {};
  const settings: Dict = new Map();
  for (const [key, flag] of Object.entries(table)) {
    const { names, read, setting } = flag.parts;
    const given = typed.get(flag);
    try {
      flags[key] = read(given?.name ?? names.join(", "), given?.values ?? []);
    } catch (error) {
      throw error instanceof ArgumentFailure ? new UsageFailure(error.message) : error;
    }
    if (given && setting) settings.set(setting.key, setting.value ?? (flags[key] as Value));
  }
  return { flags: flags as FlagValues<Table>, settings };
}
