// Turns the two ways of writing module.run into calls.
import { bind, declares } from "../../declare/bind.ts";
import type { Registry } from "../../declare/context.ts";
import { UnknownFunction } from "../../declare/function.ts";
import type { ArgTable } from "../../value/arg.ts";
import { ArgumentFailure, Failure } from "../../value/failure.ts";
import { str } from "../../value/repr.ts";
import { type Dict, isDict, itemsOf, type Value } from "../../value/value.ts";

interface Arguments {
  readonly positional: readonly Value[];
  readonly keywords: Dict;
  readonly warnings: readonly string[];
}

export interface Call extends Arguments {
  readonly name: string;
  /** As it was written: `test.echo:again` lets one state call a function twice. */
  readonly label: string;
  /** Why it cannot be made. */
  readonly problem?: Failure;
}

/** A function is listed with its arguments, in which a mapping gives keywords. */
export function callByKey(label: string, list: Value, registry: Registry): Call {
  const items = itemsOf(list) ?? (list === null ? [] : [list]);
  return checked(label.replace(/:.*/s, ""), label, registry, () => ({
    positional: items.filter((item) => !isDict(item)),
    keywords: new Map(items.filter(isDict).flatMap((mapping) => [...mapping])),
    warnings: [],
  }));
}

/** The function is the state's name, and its arguments stand among the state's own. */
export const callByName = (name: string, given: Dict, registry: Registry): Call =>
  checked(name, name, registry, (table) => argumentsBeside(name, table, given));

function checked(name: string, label: string, registry: Registry, read: (table: ArgTable) => Arguments): Call {
  const impossible = (problem: Failure) => ({
    name,
    label,
    positional: [],
    keywords: new Map(),
    warnings: [],
    problem,
  });
  const table = registry.findFunction(name)?.args;
  if (!table) return impossible(new UnknownFunction(name, registry.functionNames()));
  try {
    const { positional, keywords, warnings } = read(table);
    const bound = bind(table, positional, keywords);
    // As in Salt, a cmd function that is called this way uses a shell only if it is asked to.
    const isShellUnsaid = declares(table, "python_shell") && bound.python_shell === undefined && !bound.shell;
    if (isShellUnsaid) keywords.set("python_shell", false);
    return { name, label, positional, keywords, warnings };
  } catch (error) {
    if (!(error instanceof ArgumentFailure)) throw error;
    return impossible(new Failure(`Wrong arguments for ${name}: ${error.message}`));
  }
}

function argumentsBeside(name: string, table: ArgTable, given: Dict): Arguments {
  const fields = Object.entries(table);
  const restIndex = fields.findIndex(([, { role }]) => role === "rest");
  const keywords: Dict = new Map();
  const warnings: string[] = [];
  let rest: readonly Value[] | undefined;
  for (const [written, value] of given) {
    const key = str(written).replace(/^m_(?=(names?|fun|state|saltenv)$)/, "");
    if (declares(table, key)) {
      keywords.set(key, value);
    } else if (restIndex >= 0 && (key === "args" || key === fields[restIndex]?.[0])) {
      rest = itemsOf(value);
      if (!rest) throw new ArgumentFailure(`'${key}' must be a list.`);
    } else if (key === "kwargs") {
      if (!isDict(value)) throw new ArgumentFailure("'kwargs' must be a mapping.");
      for (const [inner, item] of value) keywords.set(inner, item);
    } else {
      warnings.push(`${name} has no argument '${key}', so it has no effect. Further keywords go under 'kwargs'.`);
    }
  }
  if (!rest) return { positional: [], keywords, warnings };
  // What comes before a list of further arguments has to be passed by position too.
  const leading = fields.slice(0, restIndex).map(([key, field]) => {
    const value = keywords.has(key) ? keywords.get(key) : field.parts.fallback?.shown;
    keywords.delete(key);
    return value ?? null;
  });
  return { positional: [...leading, ...rest], keywords, warnings };
}
