// Reads a command line by the rules of Python's optparse, which Salt's commands follow.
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
  const rest = args.toReversed();
  for (let word = rest.pop(); word !== undefined && word !== "--"; word = rest.pop()) {
    if (!/^-./s.test(word)) {
      words.push(word);
      continue;
    }
    const { spelling, attached } = splitFlag(word);
    const [name, flag] = flagSpelt(spellings, spelling);
    const { placeholder } = flag.parts;
    const value = placeholder ? (attached ?? rest.pop()) : "";
    if (value === undefined) throw new UsageFailure(`'${name}' needs a value (${placeholder}).`);
    if (!placeholder && attached !== undefined) {
      if (spelling.startsWith("--") || attached.startsWith("-")) throw new UsageFailure(`'${name}' takes no value.`);
      // Short flags may share a dash.
      rest.push(`-${attached}`);
    }
    typed.set(flag, { name, values: [...(typed.get(flag)?.values ?? []), value] });
  }
  return { typed, words: [...words, ...rest.toReversed()] };
}

/** `--name=value` or `-nvalue`. Node's `parseArgs` would add a millisecond and a megabyte to every process. */
function splitFlag(word: string): { spelling: string; attached: string | undefined } {
  if (!word.startsWith("--")) return { spelling: word.slice(0, 2), attached: word.slice(2) || undefined };
  const equals = word.indexOf("=", 3);
  return equals < 0
    ? { spelling: word, attached: undefined }
    : { spelling: word.slice(0, equals), attached: word.slice(equals + 1) };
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
