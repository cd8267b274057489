// Options that Salt passes over, in files that run with nobody watching.
import type { ArgTable } from "../value/arg.ts";
import { str } from "../value/repr.ts";
import { suggestion } from "../value/suggest.ts";
import type { Dict } from "../value/value.ts";
import { declares } from "./bind.ts";

/** Removes the unknown options, and gives a warning for each. One that looks misspelt stays, for `bind` to refuse. */
export function dropStrays(table: ArgTable, options: Dict): string[] {
  const strays = [...options.keys()].filter(
    (key) => !declares(table, key) && !suggestion(str(key), Object.keys(table)),
  );
  for (const key of strays) options.delete(key);
  return strays.map((key) => `There is no option '${str(key)}', so it has no effect.`);
}
