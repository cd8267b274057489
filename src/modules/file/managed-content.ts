// Works out what file.managed should write, and whether the file holds it already.

import { isUtf8 } from "node:buffer";
import type { StateContext } from "../../declare/state.ts";
import { hashBytes } from "../../files/hash.ts";
import type { Content } from "../../host/atomic-file.ts";
import { encodeText } from "../../host/encoding.ts";
import { Failure } from "../../value/failure.ts";
import { lookupPath } from "../../value/path.ts";
import { str } from "../../value/repr.ts";
import { type Dict, dict, isTruthy, itemsOf, type Value } from "../../value/value.ts";
import { modeText, templateVariables } from "./arguments.ts";
import type { Digest } from "./digest.ts";
import { accumulatorsOf } from "./edit/accumulated.ts";
import type { ManagedArgs } from "./managed-arguments.ts";
import { requireSource, type Source } from "./source.ts";
import { renderSource, renderText } from "./template.ts";

export interface Wanted {
  readonly digest: Digest;
  /** Called only if the file differs, so that an unchanged one costs no transfer. */
  content(): Content;
  readonly source?: Source;
}

const ORIGINS = ["source", "contents", "contents_pillar", "contents_grains"] as const;

/** The one argument that gives the content, if any does. */
export function originOf(args: ManagedArgs): (typeof ORIGINS)[number] | undefined {
  const given = ORIGINS.filter((name) => (name === "source" ? args.source.length > 0 : (args[name] ?? null) !== null));
  if (given.length > 1) throw new Failure(`Give only one of ${given.join(" and ")}.`);
  if (args.mode === "keep" && given[0] !== "source")
    throw new Failure("`mode: keep` needs a source to take the mode of.");
  return given[0];
}

export const wantedContent = (args: ManagedArgs, context: StateContext): Wanted =>
  args.source.length > 0 ? fromSource(args, context) : inMemory(inlineBytes(args, context));

const inMemory = (bytes: Uint8Array): Wanted => ({
  digest: { algorithm: "sha256", hex: hashBytes(bytes) },
  content: () => bytes,
});

function fromSource(args: ManagedArgs, context: StateContext): Wanted {
  const source = requireSource(context, args);
  if (!args.template) return { source, digest: source.digest(), content: () => ({ copyOf: source.fetch() }) };
  const variables = variablesFor(args, source.url, context);
  return { source, ...inMemory(Buffer.from(renderSource(context, source, { engine: args.template, variables }))) };
}

function variablesFor(args: ManagedArgs, source: string | null, context: StateContext): Dict {
  const { name, user = null, group = null } = args;
  const mode = typeof args.mode === "number" ? modeText(args.mode) : null;
  const [own, gathered] = [
    dict({ name, source, user, group, mode }),
    dict({ accumulator: accumulatorsOf(name, context) }),
  ];
  return new Map([...args.variables, ...own, ...templateVariables(args), ...gathered]);
}

function inlineBytes(args: ManagedArgs, context: StateContext): Uint8Array {
  const value = inlineValue(args, context);
  if (!args.allow_empty && !isTruthy(value))
    throw new Failure(`${args.name} would be empty, and allow_empty is False.`);
  if (value instanceof Uint8Array && (!isUtf8(value) || value.includes(0))) {
    if (args.template) throw new Failure("The contents are binary, so they cannot be a template.");
    return value;
  }
  const parts = value instanceof Uint8Array ? [Buffer.from(value).toString()] : (itemsOf(value) ?? [value]).map(str);
  // As in Salt, each part ends in one LF, and so does every line within it.
  const lines = parts.map((part) => part.replace(/\r\n?/g, "\n").replace(/(?<=[^\n])$/, "\n")).join("");
  const text = args.contents_newline ? lines : lines.replace(/\n+$/, "");
  const rendering = args.template && { engine: args.template, variables: variablesFor(args, null, context) };
  const rendered = rendering
    ? renderText(context, text, `the contents of ${args.name}`, context.saltenv, rendering)
    : text;
  return encodeText(rendered, args.encoding, args.encoding_errors);
}

function inlineValue(args: ManagedArgs, context: StateContext): Value {
  const keys = args.contents_pillar ?? args.contents_grains;
  if (!keys) return args.contents;
  const [kind, data] = args.contents_pillar ? ["pillar key", context.pillar()] : ["grain", context.grains];
  const values = keys.map((key) => {
    const value = lookupPath(data, key, args.contents_delimiter);
    if (value === undefined || value === null) throw new Failure(`The ${kind} '${key}' has no value.`);
    return value;
  });
  return values.length > 1 ? values.map(str).join("\n") : (values[0] ?? "");
}
