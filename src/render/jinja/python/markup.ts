// The methods of Markup: those of str, which escape the text that they add and return Markup again.
import { itemsOf, Tuple, type Value } from "../../../value/value.ts";
import { escapeHtml, JinjaFunction, Markup } from "../objects.ts";
import { formatBraces } from "./format.ts";
import { boundMethod, type Methods, methodOf } from "./method.ts";
import { STRING_METHODS } from "./string.ts";
import { SPACES, strip } from "./whitespace.ts";

const ENTITIES = new Map(
  Object.entries({
    ...{ amp: "&", lt: "<", gt: ">", quot: '"', apos: "'", nbsp: "\xa0", copy: "©", reg: "®", trade: "™", euro: "€" },
    ...{ laquo: "«", raquo: "»", ndash: "–", mdash: "—", hellip: "…", middot: "·", deg: "°", times: "×" },
  }),
);

const unescapeHtml = (text: string): string =>
  text.replace(/&(?:#(\d+|x[\da-f]+);?|(\w+);)/gi, (whole, number?: string, name?: string) => {
    if (number === undefined) return ENTITIES.get(name ?? "") ?? whole;
    const code = Number(`0${number}`);
    return code > 0 && code <= 0x10ffff ? String.fromCodePoint(code) : "\ufffd";
  });

/** Drops everything from each `open` to the next `close`. */
function without(text: string, open: string, close: string): string {
  let [kept, at] = ["", 0];
  for (;;) {
    const start = text.indexOf(open, at);
    const end = start < 0 ? -1 : text.indexOf(close, start);
    if (end < 0) return kept + text.slice(at);
    [kept, at] = [kept + text.slice(at, start), end + close.length];
  }
}

export const stripTags = (text: string): string =>
  unescapeHtml(strip(without(without(text, "<!--", "-->"), "<", ">")).replace(new RegExp(`[${SPACES}]+`, "g"), " "));

function marked(value: Value): Value {
  if (typeof value === "string") return new Markup(value);
  const items = itemsOf(value)?.map(marked);
  return items && value instanceof Tuple ? new Tuple(items) : (items ?? value);
}

const method = methodOf<Markup>();

const OWN_METHODS: Methods<Markup> = {
  format: (self, positional, keywords, context) => new Markup(formatBraces(self, positional, keywords, context)),
  format_map: method("mapping: dict", (self, mapping, context) => new Markup(formatBraces(self, [], mapping, context))),
  join: method("items: list", (self, items) => new Markup(items.map(escapeHtml).join(self.text))),
  striptags: method("", (self) => stripTags(self.text)),
  unescape: method("", (self) => unescapeHtml(self.text)),
};

const ADDS_SECOND_ARGUMENT = /^(replace|center|[lr]just)$/;

export function markupMethod(self: Markup, name: string): Value | undefined {
  const own = boundMethod(OWN_METHODS, self, name);
  const borrowed = own ? undefined : boundMethod(STRING_METHODS, self.text, name);
  if (!borrowed) return own;
  return new JinjaFunction(name, (positional, keywords, context) => {
    const given = positional.map((value, index) =>
      index === 1 && ADDS_SECOND_ARGUMENT.test(name) ? escapeHtml(value) : value,
    );
    return marked(borrowed.call(given, keywords, context));
  });
}
