// Python's `str.format`.
import { Failure } from "../../../value/failure.ts";
import { repr } from "../../../value/repr.ts";
import { suggestion } from "../../../value/suggest.ts";
import type { Dict, Value } from "../../../value/value.ts";
import { checkTextLength } from "../budget.ts";
import type { CallContext } from "../environment.ts";
import { escapeHtml, Markup, unmarked } from "../objects.ts";
import { absence, attributeOrItem, itemOrAttribute } from "./access.ts";
import { backslashed } from "./codecs.ts";
import { textKeys } from "./dict.ts";
import { formatValue } from "./format-spec.ts";
import { checkPrintable, textOf } from "./protocols.ts";

/** `!s`, `!r` and `!a`, or `%s`, `%r` and `%a`. */
export function converted(value: Value, conversion: string): string {
  if (conversion === "s") return textOf(value);
  checkPrintable(value);
  return conversion === "r" ? repr(value) : repr(value).replace(/\P{ASCII}/gu, backslashed);
}

/** A doubled brace, a field (its name, lookups, conversion and format), or a stray brace. */
const FIELD =
  /\{\{|\}\}|\{([^{}!:.[]*)((?:\.[^{}!:.[]+|\[[^\]]+\])*)(?:!([sra]))?(?::((?:[^{}]|\{[^{}]*\})*))?\}|[{}]/g;
const LOOKUP = /\.([^.[]+)|\[([^\]]+)\]/g;

export function formatBraces(
  template: string | Markup,
  positional: readonly Value[],
  keywords: Dict,
  context: CallContext,
): string {
  let nextIndex = 0;
  let numbering: "automatic" | "manual" | undefined;
  let length = 0;

  function argument(name: string): Value {
    if (!/^\d*$/.test(name)) {
      const value = keywords.get(name);
      if (value !== undefined) return value;
      throw new Failure(
        `The format has a field '${name}', but no such argument.${suggestion(name, textKeys(keywords))}`,
      );
    }
    const style = name === "" ? "automatic" : "manual";
    numbering ??= style;
    if (numbering !== style) throw new Failure("A format cannot mix {} with numbered fields such as {0}.");
    const value = positional[name === "" ? nextIndex++ : Number(name)];
    if (value === undefined)
      throw new Failure(`The format needs more than the ${positional.length} argument(s) given.`);
    return value;
  }

  function lookUp(start: Value, lookups: string): Value {
    let value = start;
    for (const [, attribute, item = ""] of lookups.matchAll(LOOKUP)) {
      const [owner, key] = [value, attribute ?? (/^\d+$/.test(item) ? Number(item) : item)];
      const found = attribute ? attributeOrItem(owner, attribute, context) : itemOrAttribute(owner, key, context);
      value = found === undefined ? context.missing(() => absence(owner, key)) : found;
    }
    return value;
  }

  const expand = (text: string, escapes: boolean): string =>
    text.replace(FIELD, (whole, name?: string, lookups?: string, conversion?: string, spec?: string) => {
      if (whole === "{{" || whole === "}}") return whole.charAt(0);
      if (name === undefined)
        throw new Failure(`The format has a stray '${whole}' or a malformed field. For a brace itself, write two.`);
      const found = lookUp(argument(name), lookups ?? "");
      const value = conversion ? converted(found, conversion) : found;
      const field = formatValue(unmarked(value), expand(spec ?? "", false));
      length += field.length;
      checkTextLength(length);
      return escapes && !(value instanceof Markup) ? escapeHtml(field) : field;
    });

  return template instanceof Markup ? expand(template.text, true) : expand(template, false);
}
