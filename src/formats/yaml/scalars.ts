// Single values as YAML text. The `yaml_encode`, `yaml_dquote` and `yaml_squote` filters are here too.
import { Failure } from "../../value/failure.ts";
import { floatText, str } from "../../value/repr.ts";
import { Float, isFloat, Opaque, typeName, type Value } from "../../value/value.ts";

export type Scalar = null | boolean | number | bigint | Float | string | Uint8Array;

export const isScalar = (value: Value): value is Scalar =>
  typeof value !== "object" || value === null || value instanceof Float || value instanceof Uint8Array;

/** The text of a scalar, before any quoting. */
export function scalarText(value: Scalar): string {
  if (value instanceof Uint8Array)
    return Buffer.from(value)
      .toString("base64")
      .replace(/.{1,76}/g, "$&\n");
  if (!isFloat(value)) return String(value);
  // YAML 1.1 knows a float by its point.
  return floatText(value instanceof Float ? value.value : value)
    .replace(/inf|nan/, ".$&")
    .replace(/^(-?\d+)e/, "$1.0e");
}

const NAMED_ESCAPES = new Map(
  Array.from('\0\x07\b\t\n\v\f\r\x1b"\\\x85\xa0\u2028\u2029', (raw, index) => [raw, '0abtnvfre"\\N_LP'.charAt(index)]),
);
const ESCAPED_IN_ASCII = /[^ !#-[\]-~]/gu;
const ESCAPED_IN_UNICODE = /[^ !#-[\]-~\xa0-\u2027\u202a-\ud7ff\ue000-\ufefe\uff00-\ufffd]/gu;

/** What goes between double quotes. */
export const escapeText = (text: string, allowUnicode: boolean): string =>
  text.replace(allowUnicode ? ESCAPED_IN_UNICODE : ESCAPED_IN_ASCII, (character) => {
    const code = character.codePointAt(0) ?? 0;
    const [letter, width] = code < 0x100 ? ["x", 2] : code < 0x10000 ? ["u", 4] : ["U", 8];
    return `\\${NAMED_ESCAPES.get(character) ?? letter + code.toString(16).toUpperCase().padStart(width, "0")}`;
  });

/** What goes between single quotes. A reader folds one line break into a space, so each run gets one more. */
export const singleQuotedText = (text: string): string =>
  text.replaceAll("'", "''").replace(/(?<![\n\x85\u2028\u2029])\n/g, "\n\n");

export const yamlDoubleQuote = (value: Value): string => `"${escapeText(str(value), false)}"`;

export const yamlSingleQuote = (value: Value): string => `'${singleQuotedText(str(value))}'`;

export function yamlEncode(value: Value): string {
  if (value instanceof Opaque) return yamlEncode(value.toData());
  if (!isScalar(value)) throw new Failure(`yaml_encode takes one scalar, not a ${typeName(value)}. Use yaml or json.`);
  return typeof value === "string" ? yamlDoubleQuote(value) : scalarText(value);
}
