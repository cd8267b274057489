// The methods of Python's str. Positions and widths count code points.
import { Failure } from "../../../value/failure.ts";
import { type Dict, isDict, Tuple, type Value } from "../../../value/value.ts";
import { joinTexts, repeatText } from "../budget.ts";
import { asInteger, asString, mismatch } from "../signature.ts";
import { type Method, type Methods, methodOf } from "./method.ts";
import { charactersOf, textLength } from "./protocols.ts";
import { isSpaceAt, skipSpace, splitLines, stripEnd } from "./whitespace.ts";

const method = methodOf<string>();
const codecs = (): typeof import("./codecs.ts") => require("./codecs.ts");
const formatting = (): typeof import("./format.ts") => require("./format.ts");

function titleCase(character: string): string {
  const [first = "", ...rest] = character.toUpperCase();
  return first + rest.join("").toLowerCase();
}

export function capitalize(text: string): string {
  const [first = ""] = text;
  return titleCase(first) + text.toLowerCase().slice(first.toLowerCase().length);
}

export function pad(text: string, width: number, align: "left" | "right" | "center", fill = " "): string {
  if (textLength(fill) !== 1) throw new Failure("The fill must be exactly one character.");
  const gap = width - textLength(text);
  if (gap <= 0) return text;
  // When the gap is odd, Python puts the spare character first only if the width is odd too.
  const before = align === "center" ? Math.floor(gap / 2) + (gap & width & 1) : align === "right" ? gap : 0;
  return repeatText(fill, before) + text + repeatText(fill, gap - before);
}

export function stripped(text: string, characters: string | null, sides: "start" | "end" | "both"): string {
  if (characters === null) {
    const rest = sides === "end" ? text : text.slice(skipSpace(text));
    return sides === "start" ? rest : stripEnd(rest);
  }
  const [unwanted, points] = [new Set(characters), Array.from(text)];
  const start = sides === "end" ? 0 : points.findIndex((point) => !unwanted.has(point));
  const end = sides === "start" ? points.length : points.findLastIndex((point) => !unwanted.has(point)) + 1;
  return start < 0 ? "" : points.slice(start, end).join("");
}

/** An empty `old` is found between all characters and at both ends. */
export function replaced(text: string, old: string, replacement: string, count: number): string {
  const parts = old === "" ? ["", ...text, ""] : text.split(old);
  if (count < 0 || count >= parts.length - 1) return joinTexts(parts, replacement);
  return joinTexts([...parts.slice(0, count), parts.slice(count).join(old)], replacement);
}

function splitOnSpace(text: string, most: number): string[] {
  const parts: string[] = [];
  for (let start = skipSpace(text); start < text.length; ) {
    let end = parts.length === most ? text.length : start;
    while (end < text.length && !isSpaceAt(text, end)) end++;
    parts.push(text.slice(start, end));
    start = skipSpace(text, end);
  }
  return parts;
}

function checkSeparator(separator: string): void {
  if (separator === "") throw new Failure("The separator cannot be empty.");
}

function split(text: string, separator: string | null, most: number): string[] {
  if (separator === null) return splitOnSpace(text, most);
  checkSeparator(separator);
  const parts = text.split(separator);
  return most < 0 || most >= parts.length ? parts : [...parts.slice(0, most), parts.slice(most).join(separator)];
}

const backwards = (text: string): string => Array.from(text).reverse().join("");

function partition(text: string, separator: string, fromEnd: boolean): Tuple {
  checkSeparator(separator);
  const index = fromEnd ? text.lastIndexOf(separator) : text.indexOf(separator);
  if (index < 0) return new Tuple(fromEnd ? ["", "", text] : [text, "", ""]);
  return new Tuple([text.slice(0, index), separator, text.slice(index + separator.length)]);
}

/** The part between `start` and `end` and where it begins; undefined when `start` lies beyond `end`. */
function windowOf(text: string, start: number | null, end: number | null): { part: string; from: number } | undefined {
  if (start === null && end === null) return { part: text, from: 0 };
  const characters = charactersOf(text);
  const place = (index: number) => (index < 0 ? Math.max(0, index + characters.length) : index);
  const [from, to] = [place(start ?? 0), Math.min(characters.length, place(end ?? characters.length))];
  const part = characters.slice(from, to);
  return from > to ? undefined : { part: typeof part === "string" ? part : part.join(""), from };
}

const finder = (direction: "indexOf" | "lastIndexOf", mustFind: boolean): Method<string> =>
  method("sub: str, start: int = None, end: int = None", (self, sought, start, end) => {
    const window = windowOf(self, start, end);
    const index = window?.part[direction](sought) ?? -1;
    if (window && index >= 0) return window.from + textLength(window.part.slice(0, index));
    if (mustFind) throw new Failure("The substring is not in the string.");
    return -1;
  });

const edgeTest = (edge: "startsWith" | "endsWith"): Method<string> =>
  method("affix, start: int = None, end: int = None", (self, affix, start, end) => {
    const window = windowOf(self, start, end);
    return (affix instanceof Tuple ? affix.items : [affix]).some((candidate) => {
      const text = asString(candidate, "affix");
      return window?.part[edge](text) === true;
    });
  });

const matcher = (pattern: RegExp): Method<string> => method("", (self) => pattern.test(self));

export const isLower = (text: string): boolean => /\p{Lowercase}/u.test(text) && !/[\p{Uppercase}\p{Lt}]/u.test(text);
export const isUpper = (text: string): boolean => /\p{Uppercase}/u.test(text) && !/[\p{Lowercase}\p{Lt}]/u.test(text);

function expandTabs(text: string, size: number): string {
  let column = 0;
  return joinTexts(
    Array.from(text, (character) => {
      const piece = character === "\t" ? repeatText(" ", size > 0 ? size - (column % size) : 0) : character;
      column = character === "\n" || character === "\r" ? 0 : column + textLength(piece);
      return piece;
    }),
  );
}

function translationTable(from: Value, to: string | null, dropped: string): Dict {
  const code = (text: string) =>
    (textLength(text) === 1 ? text.codePointAt(0) : undefined) ?? mismatch("x", "made of single characters", text);
  if (to === null) {
    const given = isDict(from) ? from : mismatch("x", "a dict when it is alone", from);
    return new Map(
      Array.from(given, ([key, value]) => [typeof key === "string" ? code(key) : asInteger(key, "x"), value]),
    );
  }
  const [sources, targets] = [Array.from(asString(from, "x"), code), Array.from(to, code)];
  if (sources.length !== targets.length) throw new Failure("maketrans() needs two strings of the same length.");
  const table: Dict = new Map(sources.map((source, index) => [source, targets[index] ?? null]));
  for (const character of dropped) table.set(code(character), null);
  return table;
}

export function characterOf(code: number): string {
  if (code < 0 || code > 0x10ffff) throw new Failure(`No character has the code ${code}.`);
  return String.fromCodePoint(code);
}

function translate(character: string, table: Dict): string {
  const entry = table.get(character.codePointAt(0) ?? 0);
  if (entry === undefined) return character;
  return typeof entry === "number" ? characterOf(entry) : asString(entry ?? "", "table");
}

export const STRING_METHODS: Methods<string> = {
  capitalize: method("", capitalize),
  casefold: method("", (self) => self.toUpperCase().toLowerCase().replaceAll("ς", "σ")),
  center: method("width: int, fillchar: str = ' '", (self, width, fill) => pad(self, width, "center", fill)),
  count: method("sub: str, start: int = None, end: int = None", (self, sought, start, end) => {
    const part = windowOf(self, start, end)?.part;
    if (part === undefined) return 0;
    return sought === "" ? textLength(part) + 1 : part.split(sought).length - 1;
  }),
  encode: method("encoding: str = 'utf-8', errors: str = 'strict'", (self, encoding, errors) =>
    codecs().encode(self, encoding, errors),
  ),
  endswith: edgeTest("endsWith"),
  expandtabs: method("tabsize: int = 8", expandTabs),
  find: finder("indexOf", false),
  format: (self, positional, keywords, context) => formatting().formatBraces(self, positional, keywords, context),
  format_map: method("mapping: dict", (self, mapping, context) =>
    formatting().formatBraces(self, [], mapping, context),
  ),
  index: finder("indexOf", true),
  isalnum: matcher(/^[\p{L}\p{N}]+$/u),
  isalpha: matcher(/^\p{L}+$/u),
  isascii: matcher(/^\p{ASCII}*$/u),
  isdecimal: matcher(/^\p{Nd}+$/u),
  isdigit: matcher(/^[\p{Nd}²³¹⁰⁴-⁹₀-₉①-⑨]+$/u),
  isidentifier: matcher(/^[\p{XID_Start}_]\p{XID_Continue}*$/u),
  islower: method("", isLower),
  isnumeric: matcher(/^[\p{N}〇一二三四五六七八九十百千万]+$/u),
  isprintable: matcher(/^(?: |[^\p{C}\p{Z}])*$/u),
  isspace: method("", (self) => self !== "" && skipSpace(self) === self.length),
  istitle: method(
    "",
    (self) => /\p{Cased}/u.test(self) && !/\p{Cased}[\p{Uppercase}\p{Lt}]|(?<!\p{Cased})\p{Lowercase}/u.test(self),
  ),
  isupper: method("", isUpper),
  join: method("items: list", (self, items) =>
    joinTexts(
      items.map((item) => asString(item, "each item")),
      self,
    ),
  ),
  ljust: method("width: int, fillchar: str = ' '", (self, width, fill) => pad(self, width, "left", fill)),
  lower: method("", (self) => self.toLowerCase()),
  lstrip: method("chars: str = None", (self, characters) => stripped(self, characters, "start")),
  maketrans: method("x, y: str = None, z: str = ''", (_self, from, to, dropped) => translationTable(from, to, dropped)),
  partition: method("sep: str", (self, separator) => partition(self, separator, false)),
  removeprefix: method("prefix: str", (self, prefix) => (self.startsWith(prefix) ? self.slice(prefix.length) : self)),
  removesuffix: method("suffix: str", (self, suffix) =>
    self.endsWith(suffix) ? self.slice(0, self.length - suffix.length) : self,
  ),
  replace: method("old: str, new: str, count: int = -1", replaced),
  rfind: finder("lastIndexOf", false),
  rindex: finder("lastIndexOf", true),
  rjust: method("width: int, fillchar: str = ' '", (self, width, fill) => pad(self, width, "right", fill)),
  rpartition: method("sep: str", (self, separator) => partition(self, separator, true)),
  rsplit: method("sep: str = None, maxsplit: int = -1", (self, separator, most) =>
    split(backwards(self), separator && backwards(separator), most)
      .map(backwards)
      .reverse(),
  ),
  rstrip: method("chars: str = None", (self, characters) => stripped(self, characters, "end")),
  split: method("sep: str = None, maxsplit: int = -1", split),
  splitlines: method("keepends: bool = False", (self, keepEnds) => splitLines(self, keepEnds)),
  startswith: edgeTest("startsWith"),
  strip: method("chars: str = None", (self, characters) => stripped(self, characters, "both")),
  swapcase: method("", (self) =>
    self.replace(/(\p{Uppercase}+)|\p{Lowercase}+/gu, (run, upper) => (upper ? run.toLowerCase() : run.toUpperCase())),
  ),
  title: method("", (self) => self.replace(/\p{Cased}+/gu, capitalize)),
  translate: method("table: dict", (self, table) =>
    joinTexts(Array.from(self, (character) => translate(character, table))),
  ),
  upper: method("", (self) => self.toUpperCase()),
  zfill: method("width: int", (self, width) =>
    self.replace(/^[-+]?/, (sign) => sign + repeatText("0", width - textLength(self))),
  ),
};
