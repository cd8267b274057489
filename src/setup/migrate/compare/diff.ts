// The differences between two lists of low data, state by state and argument by argument.
import { limits } from "../../../config/limits.ts";
import { repr, str } from "../../../value/repr.ts";
import { type Dict, isDict, isTruthy, itemsOf, keyIn, type Value } from "../../../value/value.ts";
import { type Difference, differenceOf } from "./outcome.ts";

const field = (low: Dict, key: string): string => str(low.get(key) ?? "");

export const aboutState = (low: Dict): Pick<Difference, "state" | "sls"> => ({
  state: `${field(low, "state")}.${field(low, "fun")}: ${field(low, "__id__")}`,
  sls: field(low, "__sls__"),
});

export function differences(salt: readonly Dict[], saltbox: readonly Dict[]): Difference[] {
  const partners = pairUp(salt, saltbox);
  const paired = new Set(partners.values());
  const pairs = [...partners].sort(([a], [b]) => a - b);
  const inOrder = longestRise(pairs.map(([, ours]) => ours));
  const nameOf = (low: Dict) => (isTruthy(low.get("no_log")) ? HIDDEN : repr(low.get("name") ?? null));
  const placeIn = (list: readonly Dict[], at: number) => {
    const before = list[at - 1];
    return before ? `number ${at + 1}, after ${aboutState(before).state}` : "first";
  };
  return [
    ...salt.flatMap((theirs, at) => {
      const partner = partners.get(at) ?? -1;
      const [ours, about] = [saltbox[partner], aboutState(theirs)];
      if (!ours) return differenceOf("only-salt", { ...about, argument: "name", salt: nameOf(theirs) });
      const found = argumentDifferences(theirs, ours).map((one) => differenceOf("argument", { ...about, ...one }));
      if (inOrder.has(partner)) return found;
      return [
        ...found,
        differenceOf("order", { ...about, salt: placeIn(salt, at), saltbox: placeIn(saltbox, partner) }),
      ];
    }),
    ...saltbox.flatMap((ours, at) =>
      paired.has(at)
        ? []
        : differenceOf("only-saltbox", { ...aboutState(ours), argument: "name", saltbox: nameOf(ours) }),
    ),
  ];
}

/** Places in Salt's list to places in ours. States whose names differ still pair up by their ID. */
function pairUp(salt: readonly Dict[], saltbox: readonly Dict[]): Map<number, number> {
  const partners = new Map<number, number>();
  for (const keys of [
    ["state", "__id__", "name"],
    ["state", "__id__"],
  ]) {
    const keyOf = (low: Dict) => JSON.stringify(keys.map((key) => field(low, key)));
    const taken = new Set(partners.values());
    const free = Map.groupBy(
      saltbox.entries().filter(([at]) => !taken.has(at)),
      ([, low]) => keyOf(low),
    );
    for (const [at, low] of salt.entries()) {
      const partner = partners.has(at) ? undefined : free.get(keyOf(low))?.shift();
      if (partner) partners.set(at, partner[0]);
    }
  }
  return partners;
}

/** A longest rising subsequence: the rest are the fewest states whose moving explains the two orders. */
function longestRise(numbers: readonly number[]): Set<number> {
  const tails: number[] = [];
  const before = new Map<number, number | undefined>();
  for (const number of numbers) {
    const length = tails.findLastIndex((tail) => tail < number) + 1;
    before.set(number, tails[length - 1]);
    tails[length] = number;
  }
  const rise = new Set<number>();
  for (let number = tails.at(-1); number !== undefined; number = before.get(number)) rise.add(number);
  return rise;
}

type Mismatch = Pick<Difference, "argument" | "salt" | "saltbox">;

const HIDDEN = "(hidden by no_log)";

/** One state more shifts every later number, so order is compared by place. Each release of Salt adds notes of its own. */
const isCompared = (key: Value): boolean => !/^(?:order|name_order|__(?!sls__|env__)\w+__)$/.test(str(key));

function argumentDifferences(theirs: Dict, ours: Dict): Mismatch[] {
  const keys = [...new Set([...theirs.keys(), ...ours.keys()])].filter(isCompared);
  const found = keys.flatMap((key) => mismatches(str(key), theirs.get(key), ours.get(key)));
  if (!isTruthy(theirs.get("no_log")) && !isTruthy(ours.get("no_log"))) return found;
  return found.map(({ argument, salt, saltbox }) => ({ argument, salt: salt && HIDDEN, saltbox: saltbox && HIDDEN }));
}

/** Stricter than Python's `==`: 1, 1.0 and True, or keys in another order, all render as other text. */
function mismatches(path: string, theirs: Value | undefined, ours: Value | undefined): Mismatch[] {
  if (isDict(theirs) && isDict(ours)) {
    const keys = [...new Set([...theirs.keys(), ...ours.keys().map((key) => keyIn(theirs, key))])];
    const found = keys.flatMap((key) => mismatches(`${path}:${str(key)}`, theirs.get(key), ours.get(keyIn(ours, key))));
    return found.length > 0 ? found : asTexts(`${path} (the order of its keys)`, [...theirs.keys()], [...ours.keys()]);
  }
  const [theirItems, ourItems] = [itemsOf(theirs), itemsOf(ours)];
  if (theirItems && theirItems.length === ourItems?.length)
    return theirItems.flatMap((item, at) => mismatches(`${path}:${at}`, item, ourItems[at]));
  return asTexts(path, theirs, ours);
}

function asTexts(argument: string, theirs: Value | undefined, ours: Value | undefined): Mismatch[] {
  const [salt = null, saltbox = null] = [theirs, ours].map((value) => (value === undefined ? null : repr(value)));
  if (salt === saltbox) return [];
  let at = 0;
  while (salt && at < salt.length && salt[at] === saltbox?.[at]) at++;
  const width = limits.comparedCharactersMax;
  const from = Math.max(salt?.length ?? 0, saltbox?.length ?? 0) > width ? Math.max(0, at - width / 3) : 0;
  const cut = (text: string | null) =>
    text && `${from > 0 ? "…" : ""}${text.slice(from, from + width)}${text.length > from + width ? "…" : ""}`;
  return [{ argument, salt: cut(salt), saltbox: cut(saltbox) }];
}
