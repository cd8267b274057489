// Gives the words of a command line their types, as Salt does: `3` is an int, `[a, b]` a list, `key=value` a keyword.
import { Failure } from "../value/failure.ts";
import { type Dict, isDict, type Value } from "../value/value.ts";
import { plainValue } from "./yaml/plain.ts";

export interface Arguments {
  positional: Value[];
  keywords: Dict;
}

// A word with a line break inside is never a keyword, and `a==b` is a comparison.
const KEYWORD = /^([\p{L}\p{Nl}\p{No}_][\p{L}\p{N}_.-]*)=(?!=)([^\n]*)\n?$/u;

/** The values of the keywords named in `noParse` stay text. */
export function parseArguments(words: readonly string[], noParse: readonly string[] = []): Arguments {
  const parsed: Arguments = { positional: [], keywords: new Map() };
  for (const word of words) {
    const [, name, text = ""] = KEYWORD.exec(word) ?? [];
    if (name === undefined) parsed.positional.push(typeArgument(word));
    else parsed.keywords.set(name, noParse.includes(name) ? text : typeArgument(text));
  }
  return parsed;
}

/** Text that YAML would lose or mangle: blanks, document marks, lone indicators, `1_000`, and several lines. */
const KEPT_AS_TYPED = /^\s*(?:(?:---|\.\.\.)\s*)?$|^[|!]$|^\s*\d*_[\d_]*\s*$|[\t\r\n]/;

/** Printable ASCII that opens no YAML structure. Most arguments are such, and need no parser. */
const ONE_SCALAR = /^(?!--- |\.\.\. )(?:[\w/.~$(+]|-(?=[!-~]))[ -~]*$/;

export function typeArgument(word: string): Value {
  if (KEPT_AS_TYPED.test(word)) return word;
  if (word === "None") return null;
  const hasComment = word.includes("#");
  if (!hasComment && ONE_SCALAR.test(word)) {
    const value = /:(?: |$)/.test(word) ? undefined : plainValue(word.trimEnd());
    return value === undefined ? word : value;
  }
  const value = loadWord(word);
  if (hasComment) return typeof value === "string" || value === null ? word : value;
  if (isDict(value)) return word.startsWith("{") ? value : word;
  if (Array.isArray(value)) return word.startsWith("[") ? value : word;
  return value instanceof Uint8Array ? word : value;
}

function loadWord(word: string): Value {
  const { loadYaml }: typeof import("./yaml/load.ts") = require("./yaml/load.ts");
  try {
    return loadYaml(word, "argument");
  } catch (error) {
    if (error instanceof Failure) return word;
    throw error;
  }
}
