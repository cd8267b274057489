// High data: the declarations of a tree as written, before `extend`, `names` and the `_in` requisites are worked out.
import { type Dict, dict, type Value } from "../../value/value.ts";
import type { Locate, Origin } from "../problems.ts";

export interface Argument {
  readonly value: Value;
  readonly locate: Locate;
}

/** One state module under one ID. */
export interface Declaration {
  readonly id: string;
  readonly module: string;
  readonly origin: Origin;
  readonly locate: Locate;
  /** The list as written, with the function's name in it. Only `state.show_sls` and its kin read it. */
  readonly items: Value[];
  /** Undefined in an extension that keeps the function. */
  fun: string | undefined;
  readonly args: Map<Value, Argument>;
}

/** All that is written under one ID. */
export interface Block {
  readonly id: string;
  readonly origin: Origin;
  readonly locate: Locate;
  readonly declarations: Map<string, Declaration>;
}

export interface High {
  readonly blocks: Map<string, Block>;
  readonly extensions: Block[];
  /** SLS globs, `{sls: glob}` and `{id: ID}`. */
  readonly exclusions: Value[];
}

export const emptyHigh = (): High => ({ blocks: new Map(), extensions: [], exclusions: [] });

export const declarationsOf = (blocks: Iterable<Block>): Declaration[] =>
  Array.from(blocks).flatMap((block) => [...block.declarations.values()]);

/** High data in the shape that Salt shows, and that `state.high` reads. */
export function highValue({ blocks, extensions, exclusions }: High): Dict {
  const shown = dict({
    __extend__: extensions.length > 0 ? extensions.map((block) => new Map([[block.id, blockValue(block)]])) : undefined,
    __exclude__: exclusions.length > 0 ? exclusions : undefined,
  });
  for (const [id, block] of blocks) shown.set(id, blockValue(block));
  return shown;
}

function blockValue({ declarations, origin }: Block): Dict {
  const shown: Dict = new Map();
  for (const [module, { items }] of declarations) shown.set(module, items);
  return shown.set("__sls__", origin.sls ?? null).set("__env__", origin.saltenv ?? null);
}
