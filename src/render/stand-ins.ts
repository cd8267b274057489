// Keeps what a template prints from being read as syntax. The parser gets a harmless word for each printed value, and
// the value takes the word's place afterwards.
import { EVENT_ID, parseEvents, SCALAR_STYLE, YAMLException } from "js-yaml";
import { dumpJson, parseJson } from "../formats/json.ts";
import { loadYaml } from "../formats/yaml/load.ts";
import { isScalar, scalarText } from "../formats/yaml/scalars.ts";
import { DEPTH_MAX } from "../value/codec.ts";
import { str } from "../value/repr.ts";
import { isDict, itemsOf, numberOf, Opaque, type Value } from "../value/value.ts";
import { type Callable, type PrintGuard, textOf, Undefined, unmarked } from "./jinja/index.ts";

/** A word that is a whole unquoted scalar stands for `value`. Within other text it stands for `text`. */
interface Printed {
  readonly text: string;
  readonly value: Value;
}

/** Filters that write a value as syntax, and the value that a parser would get back. */
const WRITERS = new Map<string, (subject: Value, text: string) => Value>([
  ["json", (_, text) => parseJson(text)],
  ["tojson", (_, text) => parseJson(text)],
  ["yaml", (subject) => subject],
  ["yaml_encode", (subject) => subject],
  ["python", (subject) => subject],
  ["pprint", (subject) => subject],
  ["yaml_dquote", (subject) => str(subject)],
  ["yaml_squote", (subject) => str(subject)],
  ["dict_to_sls_yaml_params", (subject) => (isDict(subject) ? Array.from(subject, (entry) => new Map([entry])) : null)],
]);

export class StandIns implements PrintGuard {
  /** No escape in quotes starts with its first letter. */
  private readonly prefix = `z${crypto.randomUUID().slice(0, 8)}z`;
  private readonly words = new RegExp(`${this.prefix}\\d+z`, "g");
  private readonly printed = new Map<string, Printed>();
  /** Equal strings share a word, so that a repeated key is still noticed. */
  private readonly wordOfString = new Map<string, string>();
  /** Texts that the template built as syntax, and their guarded forms. */
  private readonly built = new Map<string, string>();
  private justBuilt: string | undefined;
  private foreignStrings: Set<string> | undefined;

  /** `foreign` is the data from outside. A string in it is never taken for built text that happens to equal it. */
  constructor(private readonly foreign: Value) {}

  beginPrint(): void {
    this.justBuilt = undefined;
  }

  standIn(value: Value, text: string): string {
    if (value instanceof Undefined || numberOf(value) !== undefined) return text;
    const isText = typeof unmarked(value) === "string";
    const built = isText || value instanceof Opaque ? this.builtAs(text) : undefined;
    return built ?? this.wordFor(text, isText ? text : value);
  }

  captured(text: string, guarded: string): void {
    this.built.set(text, guarded);
    this.justBuilt = text;
  }

  watch(name: string, filter: Callable): Callable {
    const readBack = WRITERS.get(name);
    if (!readBack && !["indent", "trim", "load_yaml", "load_json"].includes(name)) return filter;
    return (positional, keywords, context) => {
      const [subject = null, ...rest] = positional;
      const apply = (to: Value) => filter([to, ...rest], keywords, context);
      const text = unmarked(subject);
      const built = !readBack && typeof text === "string" ? this.builtAs(text) : undefined;
      if (built !== undefined && name === "load_yaml") return this.fill(apply(this.prepare(built, "yaml")));
      if (built !== undefined && name === "load_json") return this.fill(apply(this.prepare(built, "json")));
      const result = apply(subject);
      if (readBack) {
        const written = textOf(result);
        this.captured(written, this.wordFor(written, readBack(subject, written)));
      } else if (name === "indent" && typeof text === "string") {
        // Indenting is for the parser, which sees one word. The value keeps its own lines.
        this.captured(textOf(result), textOf(apply(built ?? this.wordFor(text, text))));
      } else if (name === "trim" && built !== undefined) {
        const trimmed = textOf(apply(built));
        if (/\n|: /.test(trimmed) || this.fillText(trimmed) === textOf(result)) this.captured(textOf(result), trimmed);
      }
      return result;
    };
  }

  /** The text for a parser. A word for anything but a string is written out, with further words for its strings. */
  prepare(text: string, format: "yaml" | "json"): string {
    if (format === "json") {
      return text.replace(new RegExp(`"(?:[^"\\\\]|\\\\.)*"|${this.words.source}`, "g"), (found) => {
        const printed = this.printed.get(found);
        return printed ? dumpJson(this.masked(printed.value), {}) : found;
      });
    }
    const source = this.withoutIdleWords(text);
    let prepared = "";
    let end = 0;
    for (const [start, stop] of plainScalars(source)) {
      const printed = this.printed.get(source.slice(start, stop));
      if (!printed) continue;
      prepared += source.slice(end, start) + flowText(this.masked(printed.value));
      end = stop;
    }
    return prepared + source.slice(end);
  }

  /** Puts back what was printed, in keys too. */
  fill(value: Value): Value {
    return mapStrings(value, (text) => this.fillText(text));
  }

  fillText(text: string): string {
    return text.replace(this.words, (word) => this.printed.get(word)?.text ?? word);
  }

  /** The texts that were printed into a parsed value, at any depth. */
  printedIn(value: Value): string[] {
    const words = stringsIn(value).flatMap((text) => text.match(this.words) ?? []);
    return words.map((word) => this.fillText(word));
  }

  /** Reads parsed text as YAML once more, as Salt does with the value in an argument `name=value`. */
  reread(text: string): Value {
    return loadYaml(this.prepare(text, "yaml"), "argument");
  }

  /** For messages, which must not show the values. */
  hide(message: string): string {
    return message.replace(this.words, "{{ ... }}");
  }

  private builtAs(text: string): string | undefined {
    const built = this.built.get(text);
    if (built === undefined || text === this.justBuilt) return built;
    this.foreignStrings ??= new Set(stringsIn(this.foreign));
    if (this.foreignStrings.has(text)) return undefined;
    // Several lines can hold a whole action, so they are not trusted as a part of such a string or in another case.
    const lines = text.includes("\n") ? text.trim().toLowerCase() : "";
    return lines && this.foreignStrings.values().some((own) => own.toLowerCase().includes(lines)) ? undefined : built;
  }

  private wordFor(text: string, value: Value): string {
    const word = (value === text && this.wordOfString.get(text)) || `${this.prefix}${this.printed.size}z`;
    if (value === text) this.wordOfString.set(text, word);
    // A copy, since the template may change the value after printing it.
    this.printed.set(word, { text, value: mapStrings(value, (same) => same) });
    return word;
  }

  private masked(value: Value): Value {
    return mapStrings(value, (text) => this.wordFor(text, text));
  }

  /** An empty string counts where a whole value is due. Anywhere else, printing it must change nothing. */
  private withoutIdleWords(text: string): string {
    const word = this.wordOfString.get("");
    if (word === undefined) return text;
    return text.replaceAll(word, (_, at: number) => {
      const before = text.slice(text.lastIndexOf("\n", at) + 1, at);
      const isValue = /(?:[:-] |[,[]) *$/.test(before) && /^ *(?:$|[\n,\]}]| #)/.test(text.slice(at + word.length));
      return isValue ? word : "";
    });
  }
}

/** A copy as plain data. */
function mapStrings(value: Value, change: (text: string) => string): Value {
  if (typeof value === "string") return change(value);
  if (value instanceof Opaque) return value instanceof Undefined ? null : mapStrings(value.toData(), change);
  const map = (item: Value) => mapStrings(item, change);
  if (isDict(value)) return new Map(Array.from(value, ([key, item]) => [map(key), map(item)]));
  return itemsOf(value)?.map(map) ?? value;
}

function stringsIn(value: Value): string[] {
  if (typeof value === "string") return [value];
  return (isDict(value) ? [...value.keys(), ...value.values()] : (itemsOf(value) ?? [])).flatMap(stringsIn);
}

/** On one line, so that the lines after it keep their numbers. Its strings are words, which need no quotes. */
function flowText(value: Value): string {
  if (value instanceof Uint8Array) return `!!binary "${value.toBase64()}"`;
  if (isScalar(value)) return scalarText(value);
  if (!isDict(value)) return `[${itemsOf(value)?.map(flowText).join(", ")}]`;
  return `{${Array.from(value, ([key, item]) => `${flowText(key)}: ${flowText(item)}`).join(", ")}}`;
}

/** None if the text is not YAML: loading it will say why. */
function plainScalars(text: string): [start: number, end: number][] {
  try {
    return parseEvents(text, { maxDepth: DEPTH_MAX }).flatMap((event) =>
      event.type === EVENT_ID.SCALAR && event.style === SCALAR_STYLE.PLAIN && event.valueStart >= 0
        ? [[event.valueStart, event.valueEnd]]
        : [],
    );
  } catch (error) {
    if (error instanceof YAMLException) return [];
    throw error;
  }
}
