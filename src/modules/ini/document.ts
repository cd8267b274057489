// An INI file as a list of lines for each section, so that comments and order outlast an edit.
import { bareLines, joinLines } from "../../formats/lines.ts";
import { Failure } from "../../value/failure.ts";
import { repr } from "../../value/repr.ts";
import { indentOf } from "../file/edit/lines.ts";

interface Option {
  readonly indent: string;
  readonly key: string;
  /** With any lines that continue it. */
  value: string;
}

/** A comment, a blank or a line that is not understood stays as text. */
type Line = Option | string;

const isComment = (line: string): boolean => /^\s*[#;]/.test(line);

function parseOption(line: string, separator: string): Option | undefined {
  const [indent, bare] = [indentOf(line), line.trimStart()];
  const mark = separator.trim();
  const at = mark === "" ? bare.search(/[ \t]/) : bare.indexOf(mark, 1);
  return at < 1 ? undefined : { indent, key: bare.slice(0, at).trimEnd(), value: bare.slice(at + mark.length).trim() };
}

export class Section {
  private lines: Line[] = [];

  constructor(private readonly separator: string) {}

  /** Of a repeated key, the last counts. */
  options(): Map<string, string> {
    return new Map(this.lines.flatMap((line) => (typeof line === "string" ? [] : [[line.key, line.value]])));
  }

  /** A new option takes the place of its commented-out line, if there is one. */
  set(key: string, value: string): void {
    const readsBack = parseOption(key + this.separator, this.separator)?.key === key;
    if (!readsBack || /^[#;]|[\r\n]/.test(key)) throw new Failure(`${repr(key)} cannot be the key of an option.`);
    if (/\n(?![ \t])/.test(value)) throw new Failure(`Indent each line of the value of '${key}' after the first.`);
    const [present, ...repeats] = this.lines
      .filter((line) => typeof line !== "string")
      .filter((line) => line.key === key);
    if (present) {
      present.value = value;
      this.lines = this.lines.filter((line) => typeof line === "string" || !repeats.includes(line));
      return;
    }
    const commented = this.lines.findIndex(
      (line) =>
        typeof line === "string" &&
        /^#/.test(line) &&
        parseOption(line.replace(/^#+/, ""), this.separator)?.key === key,
    );
    const at = commented < 0 ? this.lines.length : commented;
    // With less indentation than the next option, it would take that one for the rest of its value.
    const options = [...this.lines.slice(at), ...this.lines.toReversed()].filter((line) => typeof line !== "string");
    this.lines[at] = { indent: options[0]?.indent ?? "", key, value };
  }

  /** Returns the value that it had. */
  remove(key: string): string | undefined {
    const value = this.options().get(key);
    this.lines = this.lines.filter((line) => typeof line === "string" || line.key !== key);
    return value;
  }

  read(texts: readonly string[]): void {
    const isFilled = (text: string) => text.trim() !== "";
    for (const text of texts.slice(texts.findIndex(isFilled), texts.findLastIndex(isFilled) + 1)) {
      const previous = this.lines.at(-1);
      if (isComment(text) || !isFilled(text)) this.lines.push(text);
      else if (typeof previous === "object" && indentOf(text).length > previous.indent.length)
        previous.value += `\n${text}`;
      else this.lines.push(parseOption(text, this.separator) ?? text);
    }
  }

  text(between: string): string {
    return joinLines(
      this.lines.map((line) => (typeof line === "string" ? line : line.indent + line.key + between + line.value)),
    );
  }
}

export class IniDocument {
  /** What precedes the first heading. */
  readonly top: Section;
  readonly sections = new Map<string, Section>();

  constructor(
    text: string,
    private readonly separator: string,
  ) {
    this.top = new Section(separator);
    let [section, pending]: [Section, string[]] = [this.top, []];
    for (const line of bareLines(text)) {
      const heading = /^\[(.+)\]$/.exec(line.trim())?.[1];
      if (heading === undefined) {
        pending.push(line);
      } else {
        section.read(pending);
        [section, pending] = [this.ensure(heading), []];
      }
    }
    section.read(pending);
  }

  /** No name stands for the top of the file. */
  section(name: string | undefined): Section | undefined {
    return name ? this.sections.get(name) : this.top;
  }

  ensure(name: string): Section {
    if (/[\r\n]|^$/.test(name)) throw new Failure(`${repr(name)} cannot be the name of a section.`);
    return this.sections.getOrInsertComputed(name, () => new Section(this.separator));
  }

  /** In Salt's layout: a blank line above each heading, and every separator spaced alike. */
  text(isSpaced: boolean): string {
    const mark = this.separator.trim();
    const between = mark === "" ? this.separator.charAt(0) : isSpaced ? ` ${mark} ` : mark;
    const sections = Array.from(this.sections, ([name, section]) => `[${name}]\n${section.text(between)}`);
    return [this.top.text(between) || [], sections].flat().join("\n");
  }
}
