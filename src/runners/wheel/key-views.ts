// Keys as Salt names and lists them, for `saltbox key` and the wheel functions.
import { fnmatch } from "../../formats/fnmatch.ts";
import { isSaltKey, KEY_SECTIONS, KEY_STATES, type KeyRecord, type KeyState } from "../../store/records.ts";
import type { Dict } from "../../value/value.ts";
import type { Params } from "../../wire/operations.ts";

export type KeyAction = Params<"keys.change">["action"];

/** `pattern` holds ids and globs, with commas between. */
export const keyMatcher =
  (pattern: string) =>
  (id: string): boolean =>
    pattern.split(",").some((each) => id === each || fnmatch(id, each));

/** As in Salt, the first letters are enough. */
export function statesNamed(word: string): readonly KeyState[] | undefined {
  if (word === "*" || word === "all") return KEY_STATES;
  const state = /^(pre|un)/.test(word) ? "pending" : KEY_STATES.find((name) => word.startsWith(name.slice(0, 3)));
  return state && [state];
}

export function idsByState(
  keys: readonly KeyRecord[],
  states: readonly KeyState[] = KEY_STATES,
  showsEmpty = false,
): Dict {
  const idsIn = (state: KeyState) =>
    keys
      .filter((key) => key.state === state)
      .map(({ id }) => id)
      .sort();
  return new Map(
    states
      .map((state) => [KEY_SECTIONS[state], idsIn(state)] as const)
      .filter(([, ids]) => showsEmpty || ids.length > 0),
  );
}

export const keysByState = (keys: readonly KeyRecord[], describe: (publicKey: string) => string): Dict =>
  new Map(
    Array.from(
      Map.groupBy(keys, (key) => key.state),
      ([state, members]) => [KEY_SECTIONS[state], new Map(members.map((key) => [key.id, describe(key.publicKey)]))],
    ),
  );

export const keyKind = (publicKey: string): "salt" | "saltbox" => (isSaltKey(publicKey) ? "salt" : "saltbox");
