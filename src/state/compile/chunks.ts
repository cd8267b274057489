// Low data: one chunk for each state that will run, in order.
import { tagOf } from "../../formats/state-tag.ts";
import { Failure } from "../../value/failure.ts";
import { str } from "../../value/repr.ts";
import { type Dict, dict, Float, isDict, isInt, isTruthy, itemsOf, numberOf, type Value } from "../../value/value.ts";
import { type Locate, nowhere } from "../problems.ts";
import { type Declaration, declarationsOf, type High } from "./high.ts";

export interface Chunk {
  /** The key of its result. */
  readonly tag: string;
  readonly id: string;
  readonly name: string;
  /** Whether `no_log` hides its output. */
  readonly isHidden: boolean;
  /** The name in its tag and its result. */
  readonly shownName: string;
  readonly module: string;
  readonly fun: string;
  readonly sls: string | undefined;
  readonly saltenv: string | undefined;
  /** `name` and every other argument, global ones included. */
  readonly args: Dict;
  /** Where an argument was written, or the state itself. */
  locate(argument?: Value): ReturnType<Locate>;
}

export const chunkText = ({ module, id }: Chunk): string => `${module}: ${id}`;

/** A chunk in the shape that Salt shows. */
export const chunkValue = ({ module, name, sls, saltenv, id, args, fun }: Chunk): Dict =>
  new Map([...dict({ state: module, name, __sls__: sls, __env__: saltenv, __id__: id }), ...args, ["fun", fun]]);

/** `last` and negative orders count back from this far past the highest order. */
const LAST_ORDER_OFFSET = 1_000_000;
/** Salt shows the place of an entry of `names` as a fraction of its order. */
const NAME_ORDER_SCALE = 10_000;

export function orderedChunks(high: High): Chunk[] {
  const ranked = declarationsOf(high.blocks.values()).flatMap(expandNames);
  let unordered = 1;
  for (const { chunk } of ranked) {
    const order = chunk.args.get("order") ?? null;
    if (isInt(order) && order >= unordered) unordered = Number(order) + 100;
  }
  const sortable = ranked.map(({ chunk, nameRank }) => {
    const order = orderNumber(chunk.args.get("order"), unordered);
    const shown = order + nameRank / NAME_ORDER_SCALE;
    chunk.args.set("order", Number.isInteger(shown) ? shown : new Float(shown));
    return { chunk, order, nameRank };
  });
  sortable.sort((a, b) => a.order - b.order || a.nameRank - b.nameRank || byText(a.chunk, b.chunk));
  return sortable.map(({ chunk }) => chunk);
}

function orderNumber(given: Value | undefined, unordered: number): number {
  if (given === "first") return 0;
  if (given === "last") return unordered + LAST_ORDER_OFFSET;
  const order = Number(numberOf(given) ?? unordered);
  return order < 0 ? unordered + LAST_ORDER_OFFSET + order : order;
}

function byText(a: Chunk, b: Chunk): number {
  const [first, second] = [a.module + a.name + a.fun, b.module + b.name + b.fun];
  return first < second ? -1 : Number(first > second);
}

function expandNames(declaration: Declaration): { chunk: Chunk; nameRank: number }[] {
  const args: Dict = new Map([["name", declaration.id]]);
  for (const [key, { value }] of declaration.args) {
    // As in Salt, a name that is not text gives way to the ID, and `state` is no argument.
    if (key === "name" ? typeof value === "string" : key !== "names" && key !== "state") args.set(key, value);
  }
  const names = itemsOf(declaration.args.get("names")?.value) ?? [];
  if (names.length === 0) return [{ chunk: chunkOf(declaration, args), nameRank: 0 }];
  return [...new Set(names)].map((entry, index) => {
    const [name, overrides] = (isDict(entry) && entry.entries().next().value) || [entry, []];
    const own = new Map(args).set("name", name);
    for (const override of itemsOf(overrides)?.filter(isDict) ?? []) {
      for (const [key, value] of override) own.set(key, value);
    }
    return { chunk: chunkOf(declaration, own, index + 1), nameRank: index + 1 };
  });
}

function chunkOf(declaration: Declaration, args: Dict, nameRank?: number): Chunk {
  const { id, module, fun = "", origin } = declaration;
  const locate = (argument: Value = null) => (declaration.args.get(argument) ?? declaration).locate();
  return createChunk({ id, module, fun, sls: origin.sls, saltenv: origin.saltenv, args }, locate, nameRank);
}

type ChunkParts = Pick<Chunk, "id" | "module" | "fun" | "sls" | "saltenv" | "args">;

/** `nameRank` is the place in `names`, which keeps the tags of hidden names apart. */
export function createChunk(parts: ChunkParts, locate: Chunk["locate"] = nowhere, nameRank?: number): Chunk {
  const { id, module, fun, sls, saltenv, args } = parts;
  const name = str(args.get("name") ?? id);
  const isHidden = isTruthy(args.get("no_log"));
  const shownName = !isHidden || name === id ? name : nameRank ? `(hidden ${nameRank})` : "(hidden)";
  return {
    tag: tagOf(module, id, shownName, fun),
    id,
    name,
    isHidden,
    shownName,
    module,
    fun,
    sls,
    saltenv,
    args,
    locate,
  };
}

/** Reads the shape that `chunkValue` gives. */
export function chunkFrom(low: Dict, locate?: Chunk["locate"]): Chunk {
  const text = (key: string) => {
    const value = low.get(key) ?? null;
    return value === null ? undefined : str(value);
  };
  const [module, fun, name] = [text("state"), text("fun"), text("name")];
  if (module === undefined || fun === undefined || name === undefined) {
    throw new Failure("Low data needs the keys 'state', 'fun' and 'name'.");
  }
  const args = new Map([...low].filter(([key]) => key !== "state" && key !== "fun" && !str(key).startsWith("__")));
  const id = text("__id__") ?? name;
  return createChunk({ id, module, fun, sls: text("__sls__"), saltenv: text("__env__"), args }, locate);
}
