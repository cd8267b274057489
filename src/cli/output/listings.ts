// The outputters for salt-key's listing and for hosts that gave no return.
import { str } from "../../value/repr.ts";
import { isDict, itemsOf, type Value } from "../../value/value.ts";
import { sortedEntries } from "./nested.ts";
import type { Color, Outputter, Style } from "./style.ts";

const KEY_SECTIONS = new Map<Value, readonly [heading: string, headingColor: Color, color: Color]>([
  ["local", ["Local Keys:", "boldMagenta", "magenta"]],
  ["minions", ["Accepted Keys:", "boldGreen", "green"]],
  ["minions_denied", ["Denied Keys:", "boldMagenta", "magenta"]],
  ["minions_pre", ["Unaccepted Keys:", "boldRed", "red"]],
  ["minions_rejected", ["Rejected Keys:", "boldBlue", "blue"]],
]);

/** Each section is a list of ids, or a mapping from ids to keys or fingerprints. */
export const key: Outputter = (data, style) => {
  if (!isDict(data)) return undefined;
  const lines: string[] = [];
  for (const [status, members] of sortedEntries(data)) {
    const section = KEY_SECTIONS.get(status);
    const ids = itemsOf(members);
    const byId = ids ? new Map(ids.map((id) => [id, null])) : members;
    if (!section || !isDict(byId)) return undefined;
    const [heading, headingColor, color] = section;
    lines.push(style.paint(headingColor, heading));
    for (const [id, detail] of sortedEntries(byId)) {
      lines.push(style.paint(color, style.stripped(str(id)) + (ids ? "" : `:  ${str(detail)}`)));
    }
  }
  return lines.join("\n");
};

function reasonLines(value: Value, indent: string, style: Style): string[] {
  if (typeof value === "string") return value.split("\n").map((line) => style.paint("red", indent + line));
  if (!isDict(value)) return [];
  return sortedEntries(value).flatMap(([name, reason]) => [
    `${style.paint("cyan", indent + str(name))}:`,
    ...reasonLines(reason, `${indent}    `, style),
  ]);
}

export const noReturn: Outputter = (data, style) => reasonLines(data, "", style).join("\n");
