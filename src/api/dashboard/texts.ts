// Values as the text that a page shows.
import { limits } from "../../config/limits.ts";
import { dumpYaml } from "../../formats/yaml/dump.ts";
import { str } from "../../value/repr.ts";
import { isDict, itemsOf, type Value } from "../../value/value.ts";
import type { Text } from "./contract.ts";

export const cutText = (text: string, lengthMax = limits.shownTextLengthMax): Text => ({
  text: text.slice(0, lengthMax),
  isCut: text.length > lengthMax,
});

/** Lists and mappings are YAML. What lies past the limit is dropped first, so a huge value costs little. */
export function valueText(value: Value, lengthMax = limits.shownTextLengthMax): Text {
  if (!isDict(value) && !itemsOf(value)) return cutText(str(value), lengthMax);
  let room = lengthMax;
  const hasRoom = () => room-- > 0;
  function startOf(part: Value): Value {
    if (isDict(part)) {
      const entries: [Value, Value][] = [];
      for (const [key, item] of part) {
        if (!hasRoom()) break;
        entries.push([startOf(key), startOf(item)]);
      }
      return new Map(entries);
    }
    const items = itemsOf(part);
    if (items) return items.slice(0, Math.max(0, room)).flatMap((item) => (hasRoom() ? [startOf(item)] : []));
    if (typeof part !== "string" && !(part instanceof Uint8Array)) return part;
    const start = part.slice(0, Math.max(0, room));
    room -= part.length;
    return start;
  }
  const yaml = dumpYaml(startOf(value), { flowStyle: false, sortKeys: false, width: -1 }).trimEnd();
  const { text, isCut } = cutText(yaml, lengthMax);
  return { text, isCut: isCut || room < 0 };
}
