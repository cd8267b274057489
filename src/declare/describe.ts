// A declaration in words, for `sys.doc` and the reference pages, and as Python's argument specification.
import type { Arg, ArgTable } from "../value/arg.ts";
import { repr } from "../value/repr.ts";
import { type Dict, dict, Tuple } from "../value/value.ts";

/** What functions, runners and states have in common. */
export interface Declaration {
  readonly doc: string;
  readonly args: ArgTable;
  readonly example?: string;
}

export interface ArgumentSummary {
  /** With `*` or `**` in front if it takes many. */
  readonly name: string;
  /** Such as `required`, `default 30` or `not supported`. */
  readonly status: string;
  readonly doc: string;
}

const LINE_WIDTH = 96;
const INDENT = "    ";

function summary(name: string, { role, parts: { doc, fallback } }: Arg<unknown>): ArgumentSummary {
  if (role === "rest" || role === "extra")
    return { name: (role === "rest" ? "*" : "**") + name, status: "optional", doc };
  if (role === "unsupported") return { name, status: "not supported", doc };
  if (!fallback) return { name, status: "required", doc };
  return {
    name,
    status: (fallback.shown ?? null) === null ? "optional" : `default ${repr(fallback.shown ?? null)}`,
    doc,
  };
}

export const argumentSummaries = (args: ArgTable): ArgumentSummary[] =>
  Object.entries(args).map(([name, field]) => summary(name, field));

function wrap(text: string, indent: string): string {
  const lines = text.match(new RegExp(`\\S.{0,${LINE_WIDTH - indent.length - 1}}(?=\\s|$)|\\S+`, "g")) ?? [];
  return lines.map((line) => indent + line).join("\n");
}

/** `invocation` is what is typed before the example's arguments. Without it, there is no example. */
export function describe({ doc, args, example }: Declaration, invocation?: string): string {
  const summaries = argumentSummaries(args).map(
    (each) => `${INDENT}${each.name} (${each.status})\n${wrap(each.doc, INDENT + INDENT)}`,
  );
  const sections = [
    wrap(doc, ""),
    summaries.length > 0 && `Arguments:\n${summaries.join("\n")}`,
    invocation && `Example:\n${INDENT}${`${invocation} ${example ?? ""}`.trimEnd()}`,
  ];
  return `${sections.filter(Boolean).join("\n\n")}\n`;
}

/** As in Python, `defaults` belong to the last of `args`. */
export function argspec({ args }: Declaration): Dict {
  const fields = Object.entries(args);
  const named = fields.filter(([, { role }]) => role === "named" || role === "unsupported");
  const optional = named.slice(named.findLastIndex(([, { parts }]) => !parts.fallback) + 1);
  const takes = (role: string) => fields.some(([, field]) => field.role === role) || null;
  return dict({
    args: named.length > 0 ? named.map(([name]) => name) : null,
    defaults: optional.length > 0 ? new Tuple(optional.map(([, { parts }]) => parts.fallback?.shown ?? null)) : null,
    varargs: takes("rest"),
    kwargs: takes("extra"),
  });
}
