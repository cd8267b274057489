// Lookups along a delimited path, such as `nginx:sites:0:name`.
import { type Dict, isDict, itemsOf, keyIn, type Value } from "./value.ts";

/** A step names a key, a list index, or a key of a dict inside a list. */
export function lookupPath(root: Value, path: string | readonly Value[], delimiter = ":"): Value | undefined {
  let current: Value | undefined = root;
  for (const step of typeof path === "string" ? path.split(delimiter) : path) {
    current = isDict(current) ? lookupKey(current, step) : lookupItem(itemsOf(current), step);
    if (current === undefined) return undefined;
  }
  return current;
}

function lookupKey(map: Dict, step: Value): Value | undefined {
  const found = map.get(keyIn(map, step));
  if (found !== undefined || typeof step !== "string") return found;
  // A path is text, but the key may have been typed by YAML.
  if (/^[-+]?\d+$/.test(step)) return map.get(Number(step));
  if (/^(true|yes|on)$/i.test(step)) return map.get(true);
  return /^(false|no|off)$/i.test(step) ? map.get(false) : undefined;
}

function lookupItem(items: readonly Value[] | undefined, step: Value): Value | undefined {
  if (!items) return undefined;
  const index = typeof step === "string" && /^[-+]?\d+$/.test(step) ? Number(step) : step;
  for (const item of items) if (isDict(item) && item.has(index)) return item.get(index);
  return typeof index === "number" ? items.at(index) : undefined;
}
