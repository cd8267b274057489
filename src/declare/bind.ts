// Matches the arguments of a call to a declaration, by Python's rules.
import type { Arg, ArgTable, ArgValues } from "../value/arg.ts";
import { ArgumentFailure } from "../value/failure.ts";
import { str } from "../value/repr.ts";
import { suggestion } from "../value/suggest.ts";
import type { Dict, Value } from "../value/value.ts";

interface Layout {
  /** Every argument, with its default or else undefined. */
  readonly defaults: Readonly<Record<string, unknown>>;
  readonly fields: readonly { readonly name: string; readonly field: Arg<unknown>; readonly hasDefault: boolean }[];
}

/** A state may declare fifty arguments and be given two, a thousand times in one run. */
const layouts = new WeakMap<ArgTable, Layout>();

function layoutOf(table: ArgTable): Layout {
  const entries = Object.entries(table);
  return {
    defaults: Object.fromEntries(entries.map(([name, { parts }]) => [name, parts.fallback?.value])),
    fields: entries.map(([name, field]) => ({
      name,
      field,
      hasDefault: field.parts.fallback !== undefined && field.role !== "extra" && field.role !== "rest",
    })),
  };
}

/** Positional arguments fill the table in order, up to its `rest` argument if it has one. */
export function bind<Table extends ArgTable>(
  table: Table,
  positional: readonly Value[],
  keywords: Dict,
): ArgValues<Table> {
  const { defaults, fields } = layouts.getOrInsertComputed(table, layoutOf);
  const bound: Record<string, unknown> = { ...defaults };
  let next = 0;
  let keywordsUsed = 0;
  let extraName: string | undefined;
  for (const { name, field, hasDefault } of fields) {
    if (hasDefault && next >= positional.length && (keywordsUsed === keywords.size || !keywords.has(name))) continue;
    if (field.role === "extra") {
      extraName = name;
    } else if (field.role === "rest") {
      bound[name] = positional.slice(next);
      next = positional.length;
    } else {
      const keyword = keywords.get(name);
      if (keyword !== undefined) keywordsUsed++;
      if (keyword !== undefined && next < positional.length) throw new ArgumentFailure(`'${name}' is given twice.`);
      bound[name] = field.read(name, next < positional.length ? positional[next++] : keyword);
    }
  }
  if (next < positional.length) {
    throw new ArgumentFailure(`It takes at most ${next} positional argument(s), but got ${positional.length}.`);
  }
  const unknown = keywordsUsed === keywords.size ? [] : [...keywords].filter(([key]) => !declares(table, key));
  if (extraName !== undefined) bound[extraName] = new Map(unknown);
  else if (unknown[0]) throw new ArgumentFailure(unknownArgument(table, unknown[0][0]));
  return bound as ArgValues<Table>;
}

/** Whether `key` can be given as a keyword. */
export function declares(table: ArgTable, key: Value): boolean {
  const role = typeof key === "string" && Object.hasOwn(table, key) ? table[key]?.role : undefined;
  return role === "named" || role === "unsupported";
}

const unknownArgument = (table: ArgTable, key: Value): string =>
  `There is no argument '${str(key)}'.${suggestion(str(key), Object.keys(table))}`;
