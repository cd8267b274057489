// The outputters that print bare text, for other programs to read.
import { str } from "../../value/repr.ts";
import { isDict, type Value } from "../../value/value.ts";
import { joinedLines, rejoin } from "./lines.ts";
import type { Outputter } from "./style.ts";

export const raw: Outputter = (data, style) => style.safe(str(data));

function labelledLines([key, value]: [Value, Value]): string {
  const label = `${str(key)}: `;
  const text = typeof value === "string" ? joinedLines(value) : str(value);
  return text === undefined ? "" : `${label}${rejoin(text, `\n${label}`)}\n`;
}

export const txt: Outputter = (data, style, hasFailed) => {
  if (isDict(data)) return style.safe(Array.from(data, labelledLines).join(""));
  if (typeof data === "string") return style.safe(data);
  const { pprint }: typeof import("./pprint.ts") = require("./pprint.ts");
  return pprint(data, style, hasFailed);
};

export const valuesOnly: Outputter = (data, style) =>
  isDict(data) ? style.safe([...data.values()].flat().map(str).join("\n")) : undefined;
