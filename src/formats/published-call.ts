// The arguments of a call that one minion publishes to others.
import { itemsOf, type Value } from "../value/value.ts";
import { parseArguments, typeArgument } from "./arguments.ts";
import { fromArgList, functionsOf, toArgList } from "./call.ts";

/** As in Salt, text is typed as on a command line. */
export function argListOf(given: Value, noParse: readonly string[] = []): Value[] {
  const typed = typeof given === "string" && given.startsWith("[") ? typeArgument(given) : given;
  const { positional: items, keywords } = fromArgList([...(itemsOf(typed) ?? (typed === null ? [] : [typed]))]);
  const positional = items.flatMap((item) => {
    if (typeof item !== "string") return [item];
    const parsed = parseArguments([item], noParse);
    for (const [name, value] of parsed.keywords) keywords.set(name, value);
    return parsed.positional;
  });
  return toArgList({ positional, keywords });
}

/** A compound call has a list of arguments, or text with spaces between them, for each function. */
export function argumentsOf(fun: string, given: Value, noParse: readonly string[] = []): Value[] {
  const names = functionsOf(fun);
  if (names.length === 1) return argListOf(given, noParse);
  const each = itemsOf(given) ?? [given];
  return names
    .map((_, at) => each[at] ?? null)
    .map((own) => argListOf(typeof own === "string" ? (own.match(/\S+/g) ?? []) : own, noParse));
}
