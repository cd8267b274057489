// Values as the text that a page shows.
import { limits } from "../../config/limits.ts";
import { readableYaml } from "../../formats/yaml/dump.ts";
import { str } from "../../value/repr.ts";
import { isDict, itemsOf, type Value } from "../../value/value.ts";
import type { Text } from "./contract.ts";

export const cutText = (text: string, lengthMax = limits.shownTextLengthMax): Text => ({
  text: text.slice(0, lengthMax),
  isCut: text.length > lengthMax,
});

/** Lists and mappings are YAML. What lies past the limit is dropped first, so a huge value costs little. */
export function valueText(value: Value, lengthMax = limits.shownTextLengthMax): Text {
  if (value instanceof Uint8Array) return cutText(str(value.subarray(0, lengthMax)), lengthMax);
  if (!isDict(value) && !itemsOf(value)) return cutText(str(value), lengthMax);
  let room = lengthMax;
  /** Each line costs its indentation too. */
  function* fitting<Item>(items: Iterable<Item>, depth: number) {
    for (const item of items) {
      room -= depth;
      if (room < 0) return;
      yield item;
    }
  }
  function startOf(part: Value, depth: number): Value {
    const inner = (item: Value) => startOf(item, depth + 1);
    if (isDict(part)) return new Map(fitting(part, depth).map(([key, item]) => [inner(key), inner(item)]));
    const items = itemsOf(part);
    if (items) return fitting(items, depth).map(inner).toArray();
    if (typeof part !== "string" && !(part instanceof Uint8Array)) return part;
    const start = part.slice(0, Math.max(0, room));
    room -= part.length;
    return start;
  }
  const yaml = readableYaml(startOf(value, 1)).trimEnd();
  const { text, isCut } = cutText(yaml, lengthMax);
  return { text, isCut: isCut || room < 0 };
}
