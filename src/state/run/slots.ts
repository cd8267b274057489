// Slots: arguments of the form `__slot__:salt:function(arguments).key ~ text`, filled when their state runs.
import type { Context } from "../../declare/context.ts";
import { callFunction } from "../../declare/function.ts";
import { lookupPath } from "../../value/path.ts";
import { type Dict, isDict, type Value } from "../../value/value.ts";

const MARK = "__slot__:";

interface Slot {
  readonly fun: string;
  readonly positional: string[];
  readonly keywords: Dict;
  /** A dotted path into the function's return. */
  readonly path: string | undefined;
  readonly suffix: string | undefined;
}

const TOKEN = /"((?:\\.|[^"\\])*)"|'((?:\\.|[^'\\])*)'|\\(.)|\s+|./gsy;

/** Undefined if the text is no well-formed slot. Every argument is text. */
export function parseSlot(text: string): Slot | undefined {
  const [, fun, rest] = /^__slot__:salt:\s*([\w.]+)\s*\((.*)$/s.exec(text) ?? [];
  if (fun === undefined || rest === undefined) return undefined;
  const positional: string[] = [];
  const keywords: Dict = new Map();
  let key: string | undefined;
  let word: string | undefined;
  let depth = 0;
  for (const { 0: token, 1: doubleQuoted, 2: singleQuoted, 3: escaped, index } of rest.matchAll(TOKEN)) {
    if (depth === 0 && (token === "," || token === ")")) {
      if (key !== undefined) keywords.set(key, word ?? "");
      else if (word !== undefined) positional.push(word);
      [key, word] = [undefined, undefined];
      if (token === ",") continue;
      const tail = /^\s*(?:\.([^~]*))?(?:~(.*))?$/s.exec(rest.slice(index + 1));
      return tail ? { fun, positional, keywords, path: tail[1]?.trim(), suffix: tail[2]?.trim() } : undefined;
    }
    if (depth === 0 && token === "=" && key === undefined) [key, word] = [word, undefined];
    else if (token.trim() !== "") {
      depth += Number("([{".includes(token)) - Number(")]}".includes(token));
      word = (word ?? "") + ((doubleQuoted ?? singleQuoted)?.replace(/\\([\\"'])/g, "$1") ?? escaped ?? token);
    }
  }
  return undefined;
}

/** How many lists and mappings deep Salt looks for slots in an argument. */
const SLOT_DEPTH = 2;

/** As in Salt, a slot that cannot be read or names no function stays as it is. */
export function fillSlots(args: Dict, context: Context, warn: (message: string) => void): Dict {
  const fill = (value: Value, depth: number): Value => {
    if (typeof value === "string") return value.startsWith(MARK) ? slotValue(value, context, warn) : value;
    if (depth === SLOT_DEPTH) return value;
    if (Array.isArray(value)) return value.map((item) => fill(item, depth + 1));
    return isDict(value) ? fillEach(value, depth + 1) : value;
  };
  const fillEach = (mapping: Dict, depth: number): Dict => {
    const filled: Dict = new Map();
    for (const [key, value] of mapping) filled.set(key, fill(value, depth));
    return filled;
  };
  return fillEach(args, 0);
}

function slotValue(text: string, context: Context, warn: (message: string) => void): Value {
  const slot = parseSlot(text);
  if (!slot || !context.registry.findFunction(slot.fun)) {
    const why = slot ? `there is no function '${slot.fun}'` : `it is not written as ${MARK}salt:function(arguments)`;
    warn(`A slot stays as text, because ${why}.`);
    return text;
  }
  const returned = callFunction(context, slot.fun, slot.positional, slot.keywords);
  const value = slot.path ? (lookupPath(returned, slot.path, ".") ?? null) : returned;
  if (slot.suffix === undefined) return value;
  if (typeof value === "string") return value + slot.suffix;
  warn(`The text after '~' is left out, because the slot ${slot.fun} did not give text.`);
  return value;
}
