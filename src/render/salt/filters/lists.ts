// Filters and tests over lists.
import { Failure } from "../../../value/failure.ts";
import { compareText } from "../../../value/order.ts";
import { Random } from "../../../value/random.ts";
import {
  type Dict,
  equals,
  Float,
  isDict,
  isTruthy,
  itemsOf,
  numberOf,
  typeName,
  type Value,
} from "../../../value/value.ts";
import {
  checkItemCount,
  contains,
  define,
  isHashable,
  listOf,
  order,
  tryIterate,
  Undefined,
  unmarked,
  ValueSet,
} from "../../jinja/index.ts";
import { SetLike } from "../../jinja/python/set.ts";

export const is_list = define("value", (value) => Array.isArray(value));
export { is_list as list };

const isIterable = (value: Value): boolean => typeof unmarked(value) !== "string" && tryIterate(value) !== undefined;

export const is_iter = define("thing", isIterable);

export const sequence = define("data", (data) =>
  itemsOf(data) || isDict(data) || data instanceof ValueSet ? data : [data],
);

/** Whether an item is among `items`. Strings, the usual case, are found without a scan. */
class Members {
  private readonly strings = new Set<string>();
  private readonly others: Value[] = [];

  constructor(items: readonly Value[] = []) {
    for (const item of items) this.add(item);
  }
  add(item: Value): void {
    const plain = unmarked(item);
    if (typeof plain === "string") this.strings.add(plain);
    else this.others.push(plain);
  }
  has(item: Value): boolean {
    const plain = unmarked(item);
    return typeof plain === "string" ? this.strings.has(plain) : this.others.some((other) => equals(other, plain));
  }
}

function distinct(items: readonly Value[]): Value[] {
  const seen = new Members();
  return items.filter((item) => {
    const isNew = !seen.has(item);
    if (isNew) seen.add(item);
    return isNew;
  });
}

/** As in Salt, strings, tuples and generators give a set, and lists give a list. */
const collected = (items: readonly Value[], ...operands: Value[]): Value =>
  operands.every((operand) => isHashable(operand) && !(operand instanceof SetLike))
    ? new ValueSet(items)
    : distinct(items);

function select(from: Value, other: Value, isWanted: boolean): Value[] {
  const members = new Members(listOf(other));
  const isSubstringTest = typeof other === "string" && !isHashable(from);
  return listOf(from).filter((item) => (isSubstringTest ? contains(other, item) : members.has(item)) === isWanted);
}

export const unique = define("values", (values) => collected(listOf(values), values));
export const union = define("lst1, lst2", (a, b) => collected([...listOf(a), ...listOf(b)], a, b));
export const intersect = define("lst1, lst2", (a, b) => collected(select(a, b, true), a, b));
export const difference = define("lst1, lst2", (a, b) => collected(select(a, b, false), a, b));
export const symmetric_difference = define("lst1, lst2", (a, b) => {
  const [these, those] = [[...listOf(a)], [...listOf(b)]];
  return collected([...select(these, those, false), ...select(those, these, false)], a, b);
});

export const compare_lists = define("old: list, new: list", (before, after) => {
  const changes: Dict = new Map();
  const [added, removed] = [select([...after], [...before], false), select([...before], [...after], false)];
  if (added.length > 0) changes.set("new", added);
  if (removed.length > 0) changes.set("old", removed);
  return changes;
});

const extreme = (direction: 1 | -1) =>
  define("obj: list", (items) => {
    if (items.length === 0) throw new Failure("There are no items to choose from.");
    return items.reduce((best, item) => (order(item, best) * direction > 0 ? item : best));
  });

/** Unlike Jinja's own, these two tell upper case from lower. */
export const min = extreme(-1);
export const max = extreme(1);

export const avg = define("lst", (value) => {
  const items = isIterable(value) ? listOf(value) : [typeof value === "string" ? Number(value) : value];
  const numbers = items.map((item) => Number(numberOf(item) ?? Number.NaN));
  if (numbers.length === 0 || numbers.some(Number.isNaN)) throw new Failure("An average needs one or more numbers.");
  return new Float(numbers.reduce((sum, number) => sum + number) / numbers.length);
});

export const sorted_ignorecase = define("to_sort: list", (items) => {
  const keyed = items.map((item) => {
    const text = unmarked(item);
    if (typeof text !== "string")
      throw new Failure(`Only strings have a case, and one item is of type ${typeName(item)}.`);
    return { item, key: text.toLowerCase() };
  });
  return keyed.sort((a, b) => compareText(a.key, b.key)).map(({ item }) => item);
});

export const substring_in_list = define("string_to_search_for, list_to_search: list", (part, items) =>
  items.some((item) => contains(item, part)),
);

const trueCount = (items: readonly Value[]): number => items.filter((item) => isTruthy(item)).length;

export const exactly_n_true = define("iterable: list, amount: int = 1", (items, amount) => trueCount(items) === amount);
export const exactly_one_true = define("iterable: list", (items) => trueCount(items) === 1);

export const flatten = define("data, levels: int = None, preserve_nulls: bool = False", (data, levels, keepsNulls) => {
  const flat: Value[] = [];
  const open = new Set<Value>();
  const visit = (container: Value, levelsLeft: number) => {
    if (open.has(container)) throw new Failure("Cannot flatten a list that contains itself.");
    open.add(container);
    for (const item of listOf(container)) {
      if (item instanceof Undefined && item.strict) item.fail();
      if (!keepsNulls && (item === null || item === "None" || item === "null")) continue;
      if (levelsLeft > 0 && isIterable(item)) visit(item, levelsLeft - 1);
      else checkItemCount(flat.push(item));
    }
    open.delete(container);
  };
  visit(data, levels ?? Number.POSITIVE_INFINITY);
  return flat;
});

export const random_sample = define("value: list, size: int, seed = None", (items, size, seed) =>
  Random.forSampling(seed).sample(items, size),
);

export const random_shuffle = define("value: list, seed = None", (items, seed) =>
  Random.forSampling(seed).sample(items, items.length),
);
