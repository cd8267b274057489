// The report of a state run as a page for a mail reader.
import { str } from "../value/repr.ts";
import { isDict, itemsOf, type Value } from "../value/value.ts";
import { STYLE } from "./state-report.ts";

const COLOURS = new Map<Value | undefined, string>([
  ["failed", "color:#c00;"],
  ["changed", "color:#070;"],
  ["unchanged", "color:#04a;"],
]);
/** On each element, since mail readers drop style sheets. */
const CELL = "border:1px solid #bbb;padding:2px 6px;text-align:left;vertical-align:top;white-space:pre-wrap;";

function htmlOf(value: Value): string {
  const items = isDict(value) ? [value] : itemsOf(value);
  if (!items) return Bun.escapeHTML(str(value));
  const rows = items.flatMap((item) => {
    if (!isDict(item)) return `<tr><td colspan="2" style="${CELL}">${htmlOf(item)}</td></tr>`;
    const colour = COLOURS.get(item.get(STYLE));
    const style = CELL + (colour ?? "");
    return [...item]
      .filter(([key]) => !colour || key !== STYLE)
      .map(
        ([key, cell]) => `<tr><th style="${style}">${htmlOf(key)}</th><td style="${style}">${htmlOf(cell)}</td></tr>`,
      );
  });
  return `<table style="border-collapse:collapse;color:inherit;">\n${rows.join("\n")}\n</table>`;
}

export const htmlReport = (sections: Value[]): string =>
  `<!DOCTYPE html>\n<html>\n<head><meta charset="utf-8"><title>State report</title></head>\n` +
  `<body style="font:13px sans-serif;">\n${htmlOf(sections)}\n</body>\n</html>\n`;
