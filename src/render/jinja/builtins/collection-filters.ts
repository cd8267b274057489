// Jinja's filters for lists, dicts and other iterables.
import { ArgumentFailure, Failure } from "../../../value/failure.ts";
import { str } from "../../../value/repr.ts";
import { type Dict, equals, isDict, isTruthy, type Value } from "../../../value/value.ts";
import { checkItemCount, joinTexts } from "../budget.ts";
import type { Callable, CallContext } from "../environment.ts";
import { escapeHtml, Markup, Stream, Undefined, unmarked } from "../objects.ts";
import { absence, attributeOf, itemOrAttribute, sliceOf } from "../python/access.ts";
import { pairsOf } from "../python/dict.ts";
import { NamedTuple, sorted } from "../python/list.ts";
import { operate } from "../python/operators.ts";
import { iterate, lengthOf, listOf, textOf } from "../python/protocols.ts";
import { attributed, bindArguments, define, mismatch } from "../signature.ts";

type Getter = (item: Value) => Value;

/** Follows a path such as `address.lines.0`. With no path, it gives the item itself. */
function getter(path: Value, context: CallContext, fallback: Value = null): Getter {
  const steps =
    typeof path === "string" ? path.split(".").map((step) => (/^\d+$/.test(step) ? Number(step) : step)) : [path];
  if (path === null) return (item) => item;
  return (item) =>
    steps.reduce((owner: Value, key) => {
      const found = itemOrAttribute(owner, key, context);
      const value = found === undefined ? context.missing(() => absence(owner, key)) : found;
      return fallback !== null && value instanceof Undefined ? fallback : value;
    }, item);
}

function folded(value: Value, caseSensitive: boolean): Value {
  const plain = unmarked(value);
  return typeof plain === "string" && !caseSensitive ? plain.toLowerCase() : value;
}

const orMissing = (item: Value | undefined, which: string, context: CallContext): Value =>
  item === undefined ? context.missing(() => `There is no ${which} item: the sequence is empty.`) : item;

/** Nothing runs, and nothing fails, until the result is read. A false subject, such as None, counts as empty. */
function lazily(filter: string, subject: Value, prepare: () => (item: Value) => Value | undefined): Stream {
  function* results(): Iterable<Value> {
    if (!isTruthy(subject)) return;
    try {
      const step = prepare();
      for (const item of iterate(subject)) {
        const result = step(item);
        if (result !== undefined) yield result;
      }
    } catch (error) {
      throw attributed(error, `The filter '${filter}'`);
    }
  }
  return new Stream(results());
}

const selecting =
  (filter: `${"select" | "reject"}${"" | "attr"}`): Callable =>
  ([subject = null, ...given], keywords, context) =>
    lazily(filter, subject, () => {
      const wanted = filter.startsWith("select");
      const path = filter.endsWith("attr") ? given.shift() : null;
      if (path === undefined) throw new ArgumentFailure("It needs the name of an attribute.");
      const read = getter(path, context);
      const [name, ...rest] = given;
      const passes = (value: Value) =>
        name === undefined ? value : context.test(str(name))([value, ...rest], keywords, context);
      return (item) => (isTruthy(passes(read(item))) === wanted ? item : undefined);
    });

const map: Callable = ([subject = null, name, ...rest], keywords, context) =>
  lazily("map", subject, () => {
    if (name !== undefined) return (item) => context.filter(str(name))([item, ...rest], keywords, context);
    const [path, fallback] = bindArguments("attribute, default: raw = None", [], keywords) as [Value, Value];
    return getter(path, context, fallback);
  });

function* batches(subject: Value, size: number, filler: Value): Iterable<Value> {
  let batch: Value[] = [];
  for (const item of iterate(subject)) {
    if (batch.length === size) {
      yield batch;
      batch = [];
    }
    batch.push(item);
  }
  if (batch.length === 0) return;
  while (filler !== null && batch.length < size) checkItemCount(batch.push(filler));
  yield batch;
}

function* columns(subject: Value, count: number, filler: Value): Iterable<Value> {
  const items = listOf(subject);
  if (count === 0) throw new Failure("The filter 'slice' cannot make zero slices.");
  const [size, longer] = [Math.floor(items.length / count), items.length % count];
  for (let index = 0; index < count; index++) {
    const start = index * size + Math.min(index, longer);
    const column = items.slice(start, start + size + (index < longer ? 1 : 0));
    yield filler !== null && index >= longer ? [...column, filler] : column;
  }
}

function groups(items: readonly Value[], read: Getter, caseSensitive: boolean): Value[] {
  const keyOf: Getter = (item) => folded(read(item), caseSensitive);
  const found: { key: Value; label: Value; members: Value[] }[] = [];
  for (const item of sorted(items, keyOf)) {
    const [key, last] = [keyOf(item), found.at(-1)];
    if (last && equals(last.key, key)) last.members.push(item);
    else found.push({ key, label: read(item), members: [item] });
  }
  return found.map(({ label, members }) => new NamedTuple([label, members], ["grouper", "list"]));
}

function dictSort(dict: Dict, caseSensitive: boolean, by: Value, reverse: boolean): Value[] {
  if (by !== "key" && by !== "value") throw new ArgumentFailure("'by' must be 'key' or 'value'.");
  const keyOf: Getter = (pair) => folded(listOf(pair)[by === "key" ? 0 : 1] ?? null, caseSensitive);
  return sorted(Array.from(pairsOf(dict)), keyOf, reverse);
}

function* entries(value: Value): Iterable<Value> {
  if (!(value instanceof Undefined))
    yield* pairsOf(isDict(value) ? value : mismatch("the subject of items", "a dict", value));
}

const length = define("value", lengthOf);

export const COLLECTION_FILTERS: Readonly<Record<string, Callable>> = {
  attr: define("obj: raw, name: str", (owner, name, context) => {
    const value = attributeOf(owner, name, context);
    return value === undefined
      ? context.missing(() => `There is no attribute '${name}'. The attr filter finds no keys.`)
      : value;
  }),
  batch: define(
    "value, linecount: number, fill_with: raw = None",
    (value, size, filler) => new Stream(batches(value, size, filler)),
  ),
  count: length,
  dictsort: define("value: dict, case_sensitive: bool = False, by = 'key', reverse: bool = False", dictSort),
  first: define("seq", (subject, context) => {
    const [item] = iterate(subject);
    return orMissing(item, "first", context);
  }),
  groupby: define(
    "value: list, attribute, default: raw = None, case_sensitive: bool = False",
    (items, path, fallback, caseSensitive, context) => groups(items, getter(path, context, fallback), caseSensitive),
  ),
  items: define("value", (value) => new Stream(entries(value))),
  join: define("value: list, d: raw = '', attribute = None", (items, separator, path, context) => {
    const parts = items.map(getter(path, context));
    const escapes = context.autoescape && [separator, ...parts].some((part) => part instanceof Markup);
    const read = escapes ? escapeHtml : textOf;
    const text = joinTexts(
      parts.map((part) => read(part)),
      read(separator),
    );
    return escapes ? new Markup(text) : text;
  }),
  last: define("seq: raw", (subject, context) => {
    if (subject instanceof Stream) throw new ArgumentFailure("A generator has no last item. Put '| list' before it.");
    return orMissing(
      subject instanceof Markup ? itemOrAttribute(subject, -1, context) : listOf(subject).at(-1),
      "last",
      context,
    );
  }),
  length,
  list: define("value: list", (items) => items.slice()),
  map,
  random: define("seq", (subject, context) =>
    orMissing(itemOrAttribute(subject, Math.floor(Math.random() * lengthOf(subject)), context), "random", context),
  ),
  reject: selecting("reject"),
  rejectattr: selecting("rejectattr"),
  reverse: define("value: raw", (value) => {
    if (typeof unmarked(value) === "string") return sliceOf(value, [null, null, -1]);
    const items = listOf(value).toReversed();
    return value instanceof Stream ? items : new Stream(items);
  }),
  select: selecting("select"),
  selectattr: selecting("selectattr"),
  slice: define(
    "value, slices: int, fill_with: raw = None",
    (value, count, filler) => new Stream(columns(value, count, filler)),
  ),
  sort: define(
    "value: list, reverse: bool = False, case_sensitive: bool = False, attribute = None",
    (items, reverse, caseSensitive, paths, context) => {
      const getters = (typeof paths === "string" ? paths.split(",") : [paths]).map((path) => getter(path, context));
      return sorted(items, (item) => getters.map((read) => folded(read(item), caseSensitive)), reverse);
    },
  ),
  sum: define("iterable: list, attribute = None, start = 0", (items, path, start, context) => {
    if (typeof start === "string") throw new ArgumentFailure("It cannot add up strings. Use join.");
    return items.map(getter(path, context)).reduce((total, item) => operate("+", total, item), start);
  }),
};
