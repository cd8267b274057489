// Writes JSON with the layout, escapes and key coercion of Python's json.dumps.
import { DEPTH_MAX } from "../../value/codec.ts";
import { Failure } from "../../value/failure.ts";
import { compare } from "../../value/order.ts";
import { floatText, repr } from "../../value/repr.ts";
import { type Dict, Float, isDict, Opaque, Tuple, typeName, type Value } from "../../value/value.ts";

export interface JsonOptions {
  /** Spaces, or the text itself, for each level. Without it, everything is on one line. */
  readonly indent?: number | string;
  readonly sortKeys?: boolean;
  /** Escape all that is not printable ASCII. On by default, as in Python. */
  readonly ensureAscii?: boolean;
  /** What goes between items, and between a key and its value. */
  readonly separators?: readonly [string, string];
  /**
   * Give standard JSON for any value. Bytes become text, NaN and the infinities become strings,
   * and keys that JSON cannot hold or that have no common order are taken as text.
   */
  readonly alwaysValid?: boolean;
}

export const dumpJson = (value: Value, options: JsonOptions = {}): string => new Writer(options).value(value, 0);

const NOT_ASCII = /[\x7f-\uffff]/g;
const unicodeEscape = (unit: string): string => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`;

class Writer {
  private readonly indent: string | undefined;
  private readonly comma: string;
  private readonly colon: string;

  constructor(private readonly options: JsonOptions) {
    const { indent, separators } = options;
    this.indent = typeof indent === "number" ? " ".repeat(Math.max(0, indent)) : indent;
    [this.comma, this.colon] = separators ?? [indent === undefined ? ", " : ",", ": "];
  }

  value(value: Value, depth: number): string {
    if (typeof value === "string") return this.string(value);
    if (typeof value === "number" && !Number.isInteger(value)) return this.float(value);
    if (typeof value !== "object" || value === null) return String(value);
    if (value instanceof Float) return this.float(value.value);
    if (value instanceof Opaque) return this.value(value.toData(), depth);
    if (value instanceof Uint8Array) return this.string(this.bytesText(value));
    if (depth >= DEPTH_MAX) throw new Failure(`The data nests deeper than ${DEPTH_MAX} levels, or contains itself.`);
    if (isDict(value)) return this.dict(value, depth);
    const items = (value instanceof Tuple ? value.items : value).map((item) => this.value(item, depth + 1));
    return `[${this.join(items, depth)}]`;
  }

  private dict(value: Dict, depth: number): string {
    const parts: string[] = [];
    for (const [key, item] of this.options.sortKeys ? this.sorted([...value]) : value) {
      parts.push(this.string(this.keyText(key)) + this.colon + this.value(item, depth + 1));
    }
    return `{${this.join(parts, depth)}}`;
  }

  private sorted(entries: [Value, Value][]): [Value, Value][] {
    try {
      return entries.toSorted(([a], [b]) => compare(a, b));
    } catch (error) {
      if (!this.options.alwaysValid) throw error;
      return entries.toSorted(([a], [b]) => compare(this.keyText(a), this.keyText(b)));
    }
  }

  private join(parts: readonly string[], depth: number): string {
    if (this.indent === undefined || parts.length === 0) return parts.join(this.comma);
    const outer = `\n${this.indent.repeat(depth)}`;
    const inner = outer + this.indent;
    return inner + parts.join(this.comma + inner) + outer;
  }

  private keyText(key: Value): string {
    if (typeof key === "string") return key;
    if (key instanceof Opaque) return this.keyText(key.toData());
    if (key instanceof Uint8Array) return this.bytesText(key);
    if (typeof key !== "object" || key === null || key instanceof Float) return dumpJson(key);
    if (this.options.alwaysValid) return repr(key);
    throw new Failure(`A ${typeName(key)} cannot be a key in JSON.`);
  }

  /** Bytes that are not UTF-8 read as Python prints them, which loses nothing. */
  private bytesText(bytes: Uint8Array): string {
    if (!this.options.alwaysValid) throw new Failure("JSON cannot hold bytes. Decode them, or encode them as base64.");
    const text = Buffer.from(bytes).toString();
    return Buffer.from(text).equals(bytes) ? text : repr(bytes);
  }

  private string(text: string): string {
    const quoted = JSON.stringify(text);
    return this.options.ensureAscii === false ? quoted : quoted.replace(NOT_ASCII, unicodeEscape);
  }

  private float(value: number): string {
    if (Number.isFinite(value)) return floatText(value);
    return this.options.alwaysValid ? `"${value}"` : String(value);
  }
}
