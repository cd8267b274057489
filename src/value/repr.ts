// Values as Python prints them.
import { Float, isDict, Opaque, Tuple, type Value } from "./value.ts";

/** Python's `str()`. */
export function str(value: Value): string {
  if (typeof value === "string") return value;
  return value instanceof Opaque ? value.str() : repr(value);
}

/** Python's `repr()`. A container inside itself prints as `[...]` or `{...}`. */
export function repr(value: Value, open: Value[] = []): string {
  if (typeof value === "string") return quote(value);
  if (value === null) return "None";
  if (typeof value === "boolean") return value ? "True" : "False";
  if (typeof value === "bigint") return value.toString();
  if (typeof value === "number") return Number.isInteger(value) ? value.toString() : floatText(value);
  if (value instanceof Float) return floatText(value.value);
  if (value instanceof Uint8Array) return `b${quote(Buffer.from(value).toString("latin1"), UNPRINTABLE_BYTE)}`;
  if (value instanceof Opaque) return value.repr();
  if (open.includes(value)) return isDict(value) ? "{...}" : "[...]";
  open.push(value);
  const parts = isDict(value)
    ? Array.from(value, ([key, item]) => `${repr(key, open)}: ${repr(item, open)}`)
    : (value instanceof Tuple ? value.items : value).map((item) => repr(item, open));
  open.pop();
  const inner = parts.join(", ");
  if (value instanceof Tuple) return parts.length === 1 ? `(${inner},)` : `(${inner})`;
  return isDict(value) ? `{${inner}}` : `[${inner}]`;
}

/** The shortest text that reads back as the same float, laid out as Python does. */
export function floatText(value: number): string {
  if (Number.isNaN(value)) return "nan";
  if (!Number.isFinite(value)) return value > 0 ? "inf" : "-inf";
  if (value === 0) return Object.is(value, -0) ? "-0.0" : "0.0";
  const size = Math.abs(value);
  if (size >= 1e16 || size < 1e-4) return value.toExponential().replace(/e([+-])(\d)$/, "e$10$2");
  return Number.isInteger(value) ? `${value}.0` : value.toString();
}

const UNPRINTABLE_TEXT = /(?! )[\\'\p{C}\p{Z}]/gu;
const UNPRINTABLE_BYTE = /[\\']|[^ -~]/g;
const NAMED_ESCAPES: Readonly<Record<string, string>> = { "\\": "\\\\", "\n": "\\n", "\r": "\\r", "\t": "\\t" };

function quote(text: string, unprintable = UNPRINTABLE_TEXT): string {
  const mark = text.includes("'") && !text.includes('"') ? '"' : "'";
  const escaped = text.replace(unprintable, (character) => {
    if (character === "'") return mark === "'" ? "\\'" : "'";
    const code = character.codePointAt(0) ?? 0;
    const [prefix, width] = code < 0x100 ? ["x", 2] : code < 0x10000 ? ["u", 4] : ["U", 8];
    return NAMED_ESCAPES[character] ?? `\\${prefix}${code.toString(16).padStart(width, "0")}`;
  });
  return `${mark}${escaped}${mark}`;
}
