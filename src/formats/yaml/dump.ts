// Writes YAML with the very text that Salt's dumpers give, since that text ends up in managed files.
import { DEPTH_MAX } from "../../value/codec.ts";
import { Failure } from "../../value/failure.ts";
import { compare, OrderedDict } from "../../value/order.ts";
import { type Dict, isDict, Opaque, Tuple, type Value } from "../../value/value.ts";
import { Page } from "./page.ts";
import { escapeText, isScalar, type Scalar, scalarText, singleQuotedText } from "./scalars.ts";
import { changesTypeUnquoted, chooseStyle, isBareWord, LINE_BREAK, type ScalarStyle } from "./style.ts";

/** The defaults are those of Salt's `safe_dump`, which its `yaml` filter and outputter use. */
export interface YamlOptions {
  /** True for `[a, b]` throughout, false for blocks. By default, only containers of scalars use brackets. */
  readonly flowStyle?: boolean | null;
  /** By default, keys are sorted unless the dict is an `OrderedDict`. Keys with no common order stay as they are. */
  readonly sortKeys?: boolean;
  /** On by default. Salt's `yaml` serializer has it off. */
  readonly allowUnicode?: boolean;
  /** From 2 to 9. */
  readonly indent?: number;
  /** Lines are folded past this column, 80 by default. Negative for never. */
  readonly width?: number;
  /** One of `'`, `"`, `|` and `>`, for every scalar. */
  readonly defaultStyle?: string | null;
  readonly explicitStart?: boolean;
  readonly explicitEnd?: boolean;
}

export const dumpYaml = (value: Value, options: YamlOptions = {}): string => new Emitter(options).document(value);

/** As a person would write it: in blocks, with the keys in their order, and no line folded. */
export const readableYaml = (value: Value): string => dumpYaml(value, { flowStyle: false, sortKeys: false, width: -1 });

type Container = Value[] | Tuple | Dict;

/** Where a value goes. `indent` is that of the container around it, and undefined at the top. */
interface Slot {
  readonly indent: number | undefined;
  readonly inFlow: boolean;
  readonly role: "key" | "value" | "item";
}

const STYLES: readonly ScalarStyle[] = ["'", '"', "|", ">"];
const BINARY_TAG = "!!binary";
/** A longer key is written as `? key`. */
const KEY_BYTES_MAX = 128;

const LONE_SPACE = /(?<=[^ ]) (?=[^ ])/;
const FIRST_OF_SPACES = /(?<=[^ ]) (?!$)/;
const LAST_OF_SPACES = /(?<!^) (?! )/;
const NOWHERE = /(?!)/;
/** A reader joins two unindented lines of folded text unless a blank line parts them. */
const JOINED_LINE = /^(?! ).+\n(?=[\n\u2028\u2029]*(?! ).)/gm;

const dataOf = (value: Value): Scalar | Container => (value instanceof Opaque ? dataOf(value.toData()) : value);
const itemsIn = (list: Value[] | Tuple): readonly Value[] => (list instanceof Tuple ? list.items : list);
const isEmpty = (container: Container): boolean =>
  isDict(container) ? container.size === 0 : itemsIn(container).length === 0;

class Emitter {
  private readonly page: Page;
  private readonly step: number;
  private readonly style: ScalarStyle;
  /** A container that occurs twice is written once, with an anchor, and then as an alias. */
  private readonly anchors = new Map<Container, string>();
  private readonly written = new Set<Container>();
  /** The latest block of text keeps its blank last lines, so the document needs an end mark. */
  private keepsBlankLines = false;
  private depth = 0;

  constructor(private readonly options: YamlOptions) {
    const { indent = 2, width = 80, defaultStyle } = options;
    this.step = indent >= 2 && indent <= 9 ? indent : 2;
    this.page = new Page(width < 0 ? Number.POSITIVE_INFINITY : width > 2 * this.step ? width : 80);
    this.style = STYLES.find((style) => style === defaultStyle) ?? "";
  }

  document(value: Value): string {
    const { page, options } = this;
    this.findRepeats(value, new Set(), 0);
    if (options.explicitStart) page.word("---");
    this.value(value, { indent: undefined, inFlow: false, role: "item" });
    page.moveTo(0);
    return options.explicitEnd || this.keepsBlankLines ? `${page.text}...\n` : page.text;
  }

  private findRepeats(value: Value, seen: Set<Container>, depth: number): void {
    if (isScalar(value) || value instanceof Opaque || (value instanceof Tuple && isEmpty(value))) return;
    if (depth >= DEPTH_MAX) throw tooDeep();
    if (!seen.has(value)) {
      seen.add(value);
      const children = isDict(value) ? this.entries(value).flat() : itemsIn(value);
      for (const child of children) this.findRepeats(child, seen, depth + 1);
    } else if (!this.anchors.has(value)) {
      this.anchors.set(value, `id${String(this.anchors.size + 1).padStart(3, "0")}`);
    }
  }

  private entries(dict: Dict): [Value, Value][] {
    const entries = [...dict];
    if (!(this.options.sortKeys ?? !(dict instanceof OrderedDict))) return entries;
    try {
      return entries.toSorted(([a], [b]) => compare(dataOf(a), dataOf(b)));
    } catch (error) {
      if (error instanceof Failure) return entries;
      throw error;
    }
  }

  private value(value: Value, slot: Slot): void {
    const data = dataOf(value);
    if (isScalar(data)) this.scalar(data, slot);
    else if (this.written.has(data)) this.page.word(`*${this.anchors.get(data)}${slot.role === "key" ? " " : ""}`);
    else this.container(data, slot);
  }

  private container(container: Container, slot: Slot): void {
    if (++this.depth > DEPTH_MAX) throw tooDeep();
    if (this.anchors.has(container)) {
      this.page.word(`&${this.anchors.get(container)}`);
      this.written.add(container);
    }
    if (slot.inFlow || isEmpty(container) || (this.options.flowStyle ?? this.holdsOnlyScalars(container))) {
      this.flow(container, (slot.indent ?? 0) + this.step);
    } else if (isDict(container)) {
      this.blockMapping(container, slot.indent === undefined ? 0 : slot.indent + this.step);
    } else {
      // A list under `key:` is level with that key.
      const isLevel = slot.indent === undefined || (slot.role === "value" && !this.page.isAfterMark);
      this.blockList(itemsIn(container), (slot.indent ?? 0) + (isLevel ? 0 : this.step));
    }
    this.depth--;
  }

  private holdsOnlyScalars(container: Container): boolean {
    const children = isDict(container) ? [...container].flat() : itemsIn(container);
    return (
      this.style === "" && children.map(dataOf).every((child) => isScalar(child) && !(child instanceof Uint8Array))
    );
  }

  private blockList(items: readonly Value[], indent: number): void {
    for (const item of items) {
      this.page.moveTo(indent);
      this.page.word("-", "after-mark");
      this.value(item, { indent, inFlow: false, role: "item" });
    }
  }

  private blockMapping(dict: Dict, indent: number): void {
    for (const [key, item] of this.entries(dict)) {
      this.page.moveTo(indent);
      this.entry(key, item, indent, false);
    }
  }

  private flow(container: Container, indent: number): void {
    const { page } = this;
    const startEntry = (index: number) => {
      if (index > 0) page.append(",");
      if (page.isFull) page.moveTo(indent);
    };
    page.word(isDict(container) ? "{" : "[", "after-opening");
    if (isDict(container)) {
      for (const [index, [key, item]] of this.entries(container).entries()) {
        startEntry(index);
        this.entry(key, item, indent, true);
      }
    } else {
      for (const [index, item] of itemsIn(container).entries()) {
        startEntry(index);
        this.value(item, { indent, inFlow: true, role: "item" });
      }
    }
    page.append(isDict(container) ? "}" : "]");
  }

  private entry(key: Value, item: Value, indent: number, inFlow: boolean): void {
    const { page } = this;
    if (this.isShortKey(dataOf(key))) {
      this.value(key, { indent, inFlow, role: "key" });
      page.append(":");
    } else {
      const position = inFlow ? "after-text" : "after-mark";
      page.word("?", position);
      this.value(key, { indent, inFlow, role: "value" });
      if (!inFlow || page.isFull) page.moveTo(indent);
      page.word(":", position);
    }
    this.value(item, { indent, inFlow, role: "value" });
  }

  private isShortKey(key: Scalar | Container): boolean {
    if (!isScalar(key)) return this.written.has(key) || isEmpty(key);
    const text = scalarText(key);
    return !LINE_BREAK.test(text) && Buffer.byteLength(text) <= KEY_BYTES_MAX;
  }

  private scalar(value: Scalar, { indent: outer = 0, inFlow, role }: Slot): void {
    const { page } = this;
    if (this.style === "" && typeof value === "string" && isBareWord(value)) {
      page.word(value);
      return;
    }
    const { allowUnicode = true } = this.options;
    const text = scalarText(value);
    const isKey = role === "key";
    const isBytes = value instanceof Uint8Array;
    const wanted = isBytes ? "|" : this.style || (value === text && changesTypeUnquoted(text) ? "'" : "");
    const style = chooseStyle(text, wanted, { inFlow, isKey, allowUnicode });
    // The bare tag makes a reader look for a number or the like inside the quotes.
    if (value !== text && style !== "") page.word(isBytes ? BINARY_TAG : "!");
    const indent = outer + this.step;
    page.word(style);
    if (style === "|" || style === ">") this.block(text, style, indent);
    else if (style === '"') page.fold(escapeText(text, allowUnicode), isKey ? NOWHERE : FIRST_OF_SPACES, indent, "\\");
    else this.quoted(style === "" ? text : singleQuotedText(text), isKey ? NOWHERE : LONE_SPACE, indent);
    if (style === '"' || style === "'") page.append(style);
  }

  /** Plain or single-quoted text. */
  private quoted(text: string, spaces: RegExp, indent: number): void {
    this.lines(text, spaces, indent, false);
    if (LINE_BREAK.test(text.slice(-1))) this.page.moveTo(indent);
  }

  private block(text: string, style: "|" | ">", indent: number): void {
    const endsInBreak = LINE_BREAK.test(text.slice(-1));
    this.keepsBlankLines = endsInBreak && LINE_BREAK.test(text.slice(-2, -1) || "\n");
    const indentHint = text.startsWith(" ") || LINE_BREAK.test(text.charAt(0)) ? this.step : "";
    this.page.append(`${indentHint}${this.keepsBlankLines ? "+" : endsInBreak ? "" : "-"}`);
    this.page.lineBreak();
    if (style === "|") this.lines(text, NOWHERE, indent, true);
    else this.lines(text.replace(JOINED_LINE, "$&\n"), LAST_OF_SPACES, indent, true);
  }

  private lines(text: string, spaces: RegExp, indent: number, startsOnNewLine: boolean): void {
    for (const [index, piece] of text.split(LINE_BREAK).entries()) {
      if (index % 2 === 1) this.page.lineBreak(piece);
      else if (piece !== "") {
        if (index > 0 || startsOnNewLine) this.page.moveTo(indent);
        this.page.fold(piece, spaces, indent);
      }
    }
  }
}

const tooDeep = () => new Failure(`The data nests deeper than ${DEPTH_MAX} levels.`);
