// A call's arguments in the form that Salt stores and shows: one list, whose last item may hold the keywords.
import { encode } from "../value/codec.ts";
import { type Dict, dict, isDict, itemsOf, type Value } from "../value/value.ts";
import { type Arguments, parseArguments } from "./arguments.ts";

/** `noParse` holds the values of `--no-parse`, each a list of names with commas between. */
export function parseCall(fun: string, words: readonly string[], noParse: readonly string[]): Arguments {
  const untyped = noParse.flatMap((names) => names.split(",").map((name) => name.trim()));
  const parsed = parseArguments(words, untyped);
  const lacksCommand = fun.startsWith("cmd.") && parsed.positional.length === 0 && !parsed.keywords.has("cmd");
  // Then a word such as `x=1; echo $x` is the command, and must reach the function exactly as it was typed.
  const texts = lacksCommand ? [...parsed.keywords].filter(([, value]) => typeof value === "string") : [];
  return texts.length === 0 ? parsed : parseArguments(words, [...untyped, ...texts.map(([name]) => String(name))]);
}

/** A compound job names several functions, and has a list of arguments for each. */
export const functionsOf = (fun: string): string[] => fun.split(",");

const KEYWORDS_MARK = "__kwarg__";

export const toArgList = ({ positional, keywords }: Arguments): Value[] =>
  keywords.size === 0 ? positional : [...positional, new Map<Value, Value>([[KEYWORDS_MARK, true], ...keywords])];

/** The body of a job that has nothing but its arguments. */
export const callBody = (given: Arguments): Uint8Array => encode(dict({ arg: toArgList(given) }));

/** Unlike Salt's form, it reads back the same whatever the last positional argument is. */
export const exactArgList = ({ positional, keywords }: Arguments): Value[] => [
  ...positional,
  new Map<Value, Value>([...keywords, [KEYWORDS_MARK, true]]),
];

export function fromArgList(list: Value | undefined): Arguments {
  const positional = [...(itemsOf(list) ?? [])];
  const last = positional.at(-1);
  if (!isDict(last) || last.get(KEYWORDS_MARK) !== true) return { positional, keywords: new Map() };
  const keywords: Dict = new Map(last);
  keywords.delete(KEYWORDS_MARK);
  return { positional: positional.slice(0, -1), keywords };
}
