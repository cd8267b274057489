// The methods and views of Python's dict.
import { Failure } from "../../../value/failure.ts";
import { repr } from "../../../value/repr.ts";
import { suggestion } from "../../../value/suggest.ts";
import { type Dict, equals, isDict, Tuple, type Value } from "../../../value/value.ts";
import { checkItemCount } from "../budget.ts";
import { JinjaFunction, JinjaObject } from "../objects.ts";
import { bindArguments } from "../signature.ts";
import { type Methods, methodOf } from "./method.ts";
import { contains, entriesOf, iterate, keyFor, listOf } from "./protocols.ts";
import { SetLike } from "./set.ts";

export function* pairsOf(dict: Dict): Iterable<Value> {
  for (const entry of entriesOf(dict)) yield new Tuple(entry);
}

export const textKeys = (dict: Dict): string[] => [...dict.keys()].filter((key) => typeof key === "string");

class MembersView extends SetLike {
  constructor(
    readonly typeName: "dict_keys" | "dict_items",
    private readonly dict: Dict,
  ) {
    super();
  }

  iterate(): Iterable<Value> {
    return this.typeName === "dict_keys" ? iterate(this.dict) : pairsOf(this.dict);
  }
  length(): number {
    return this.dict.size;
  }
  contains(item: Value): boolean {
    if (this.typeName === "dict_keys") return contains(this.dict, item);
    if (!(item instanceof Tuple) || item.items.length !== 2) return false;
    const [key = null, value = null] = item.items;
    const held = this.dict.get(keyFor(this.dict, key));
    return held !== undefined && equals(held, value);
  }
  override attribute(name: string): Value | undefined {
    if (name !== "isdisjoint") return undefined;
    return new JinjaFunction(name, ([other = null]) => this.isApartFrom(other));
  }
  override repr(): string {
    return `${this.typeName}(${repr(this.toData())})`;
  }
}

class ValuesView extends JinjaObject {
  readonly typeName = "dict_values";

  constructor(private readonly dict: Dict) {
    super();
  }

  override *iterate(): Iterable<Value> {
    for (const [, value] of entriesOf(this.dict)) yield value;
  }
  override length(): number {
    return this.dict.size;
  }
  override repr(): string {
    return `dict_values(${repr(this.toData())})`;
  }
  override toData(): Value {
    return [...this.dict.values()];
  }
}

function update(target: Dict, positional: readonly Value[], keywords: Dict): Dict {
  const [source] = positional;
  if (positional.length > 1) bindArguments("source", positional, new Map());
  if (isDict(source)) {
    for (const [key, value] of source) target.set(keyFor(target, key), value);
  } else if (source !== undefined) {
    for (const pair of iterate(source)) {
      const items = listOf(pair);
      if (items.length !== 2) throw new Failure(`A dict is built from pairs, but one has ${items.length} item(s).`);
      target.set(keyFor(target, items[0] ?? null), items[1] ?? null);
    }
  }
  for (const [key, value] of keywords) target.set(key, value);
  checkItemCount(target.size);
  return target;
}

/** Python's `dict(...)`. */
export const dictFrom = (positional: readonly Value[], keywords: Dict): Dict => update(new Map(), positional, keywords);

const method = methodOf<Dict>();

export const DICT_METHODS: Methods<Dict> = {
  clear: method("", (self) => {
    self.clear();
    return null;
  }),
  copy: method("", (self) => new Map(self)),
  fromkeys: method("keys: list, value: raw = None", (_self, keys, value) =>
    dictFrom([keys.map((key) => [key, value])], new Map()),
  ),
  get: method("key, default: raw = None", (self, key, fallback) => {
    const value = self.get(keyFor(self, key));
    return value === undefined ? fallback : value;
  }),
  items: method("", (self) => new MembersView("dict_items", self)),
  keys: method("", (self) => new MembersView("dict_keys", self)),
  // Salt's pillar and `odict()` are ordered dicts, which add this method and the argument of `popitem`.
  move_to_end: method("key, last: bool = True", (self, key, last) => {
    const held = keyFor(self, key);
    if (!self.has(held)) throw new Failure(`The dict has no key ${repr(key)} to move.`);
    const moved = [...self].filter(([candidate]) => (candidate === held) === last);
    for (const [candidate, value] of moved) {
      self.delete(candidate);
      self.set(candidate, value);
    }
    return null;
  }),
  pop: method("key, *default: raw", (self, key, [fallback]) => {
    const held = keyFor(self, key);
    const value = self.has(held) ? self.get(held) : fallback;
    if (value === undefined) {
      const hint = typeof key === "string" ? suggestion(key, textKeys(self)) : "";
      throw new Failure(`The dict has no key ${repr(key)} to pop.${hint}`);
    }
    self.delete(held);
    return value;
  }),
  popitem: method("last: bool = True", (self, last) => {
    const entry = [...self].at(last ? -1 : 0);
    if (!entry) throw new Failure("Cannot pop from an empty dict.");
    self.delete(entry[0]);
    return new Tuple(entry);
  }),
  setdefault: method("key, default: raw = None", (self, key, fallback) => {
    const held = keyFor(self, key);
    if (!self.has(held)) self.set(held, fallback);
    return self.get(held) ?? null;
  }),
  update(self, positional, keywords) {
    update(self, positional, keywords);
    return null;
  },
  values: method("", (self) => new ValuesView(self)),
};
