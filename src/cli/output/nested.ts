// The default outputter: any value, as an indented tree.
import { isUtf8 } from "node:buffer";
import { compare } from "../../value/order.ts";
import { repr, str } from "../../value/repr.ts";
import { type Dict, isDict, itemsOf, numberOf, Opaque, type Value } from "../../value/value.ts";
import { joinedLines } from "./lines.ts";
import type { Style } from "./style.ts";

/** Keys of mixed types have no order, so they go by their text. */
export function sortedEntries(map: Dict): [Value, Value][] {
  const keys = [...map.keys()];
  const byText = !keys.every((key) => numberOf(key) !== undefined);
  return [...map].sort(([a], [b]) => (byText ? compare(str(a), str(b)) : compare(a, b)));
}

const bytesText = (bytes: Uint8Array): string => (isUtf8(bytes) ? Buffer.from(bytes).toString() : repr(bytes));

export function nested(data: Value, style: Style, hasFailed: boolean, margin = ""): string {
  const lines: string[] = [];
  const keyColor = hasFailed ? "red" : "cyan";

  function addValue(value: Value, indent: string, bullet: string): void {
    const items = itemsOf(value);
    if (items) for (const item of items) addItem(item, indent);
    else if (isDict(value)) addMapping(value, indent);
    else if (typeof value === "string") addText(value, indent, bullet);
    else if (value instanceof Uint8Array) addText(bytesText(value), indent, bullet);
    else if (value instanceof Opaque) addValue(value.toData(), indent, bullet);
    else lines.push(indent + style.paint("boldYellow", bullet + repr(value)));
  }

  function addItem(item: Value, indent: string): void {
    const isContainer = isDict(item) || itemsOf(item) !== undefined;
    if (isContainer) lines.push(indent + style.paint(hasFailed ? "red" : "green", "|_"));
    addValue(item, isContainer ? `${indent}  ` : indent, "- ");
  }

  function addMapping(map: Dict, indent: string): void {
    if (indent) lines.push(indent + style.paint(keyColor, "----------"));
    for (const [key, value] of sortedEntries(map)) {
      lines.push(`${indent}${style.paint(keyColor, str(key))}:`);
      addValue(value, `${indent}    `, "");
    }
  }

  function addText(text: string, indent: string, bullet: string): void {
    const joined = joinedLines(text);
    if (joined === undefined) return;
    lines.push(style.paintLines("green", bullet + style.stripped(joined), indent, " ".repeat(bullet.length)));
  }

  addValue(data, margin, "");
  return lines.join("\n");
}
