// The json outputter. What it prints is always valid JSON.
import { dumpJson } from "../../formats/json.ts";
import { escapeControlsInJson } from "../../host/terminal.ts";
import { repr } from "../../value/repr.ts";
import { type Dict, Float, isDict, itemsOf, Opaque, type Value } from "../../value/value.ts";
import type { Outputter } from "./style.ts";

/** Whatever JSON has no form for becomes text, as Python writes it: `b'\xff'`, `nan`. */
function representable(value: Value): Value {
  if (typeof value === "string") return value;
  if (value instanceof Opaque) return representable(value.toData());
  if (isDict(value)) {
    const copy: Dict = new Map();
    for (const [key, item] of value) copy.set(representableKey(key), representable(item));
    return copy;
  }
  const number = value instanceof Float ? value.value : value;
  if (value instanceof Uint8Array || (typeof number === "number" && !Number.isFinite(number))) return repr(value);
  return itemsOf(value)?.map(representable) ?? value;
}

const representableKey = (key: Value): Value => (itemsOf(key) || isDict(key) ? repr(key) : representable(key));

export const json: Outputter = (data, { settings, isShown }) => {
  const indent = settings.output_indent ?? 4;
  const text = dumpJson(representable(data), { indent: indent < 0 ? undefined : indent, ensureAscii: false });
  return isShown ? escapeControlsInJson(text) : text;
};
