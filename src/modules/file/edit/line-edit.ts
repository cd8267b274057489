// Works out the text of a file once one line is put in, replaced or taken out.
import { compileRegex, type PythonRegex, REGEX_FLAGS, RegexFailure } from "../../../formats/regex/index.ts";
import { Failure } from "../../../value/failure.ts";
import { repr } from "../../../value/repr.ts";
import { splitLines } from "../text.ts";
import { endOf, indentOf, terminated, withoutEnd } from "./lines.ts";

export const LINE_MODES = ["ensure", "replace", "delete", "insert"] as const;

export interface LineEdit {
  readonly mode: (typeof LINE_MODES)[number];
  readonly content: string | undefined;
  readonly match: string | undefined;
  readonly location: "start" | "end" | undefined;
  readonly before: string | undefined;
  readonly after: string | undefined;
  readonly indent: boolean;
}

export function withLineEdited(text: string, edit: LineEdit): string {
  const lines = splitLines(text);
  const { mode, content } = edit;
  if (mode === "delete") {
    // As in Salt, only the first line that matches goes, with any copies of it.
    const doomed = lines[targetOf(lines, edit)];
    return lines.filter((line) => line !== doomed).join("");
  }
  if (content === undefined) throw new Failure(`The mode ${mode} needs 'content'.`);
  const line = new NewLine(lines, content, edit.indent);
  if (mode === "replace") {
    const at = targetOf(lines, edit);
    return at < 0 ? text : line.inPlaceOf(at, at);
  }
  if (mode === "insert" && edit.location) return line.atEdge(edit.location);
  const [before, after] = [anchorOf(lines, "before", edit), anchorOf(lines, "after", edit)];
  if (mode === "ensure" && before !== undefined && after !== undefined) return line.between(after, before);
  if (before !== undefined) return line.above(before, mode === "insert" ? before : before - 1);
  if (after !== undefined) return line.below(after);
  const anchors = [edit.after || [], edit.before || []].flat();
  if (anchors.length > 0) throw new Failure(`No line matches ${anchors.map((anchor) => repr(anchor)).join(" or ")}.`);
  throw new Failure(`The mode ${mode} needs ${mode === "insert" ? "'location', " : ""}'before' or 'after'.`);
}

/** The index of the line to replace or delete, or -1. */
function targetOf(lines: readonly string[], { match, content, before, after }: LineEdit): number {
  const wanted = match || (before === undefined && after === undefined ? content : undefined);
  return wanted ? lines.findIndex(matcher(wanted)) : -1;
}

function anchorOf(lines: readonly string[], which: "before" | "after", edit: LineEdit): number | undefined {
  const pattern = edit[which];
  if (!pattern) return undefined;
  const matches = matcher(pattern);
  const indexes = lines.flatMap((line, index) => (matches(line) ? [index] : []));
  if (indexes.length <= 1) return indexes[0];
  const numbers = indexes.slice(0, 2).map((index) => index + 1);
  throw new Failure(`'${which}' must match one line, but ${repr(pattern)} matches lines ${numbers.join(" and ")}.`);
}

/** A pattern is both a fragment of text and, if it can be read as one, a regular expression. */
function matcher(pattern: string): (line: string) => boolean {
  let regex: PythonRegex | undefined;
  try {
    regex = compileRegex(pattern, REGEX_FLAGS.DOTALL);
  } catch (error) {
    if (!(error instanceof RegexFailure)) throw error;
  }
  return (line) => line.includes(pattern) || Boolean(regex?.search(line));
}

/** Each method returns the file's new text. `model` is the index of the line whose indentation is copied. */
class NewLine {
  /** How many lines the content takes. */
  private readonly height: number;

  constructor(
    private readonly lines: readonly string[],
    private readonly content: string,
    private readonly indents: boolean,
  ) {
    this.height = Math.max(1, splitLines(content).length);
  }

  inPlaceOf(at: number, model: number): string {
    const end = endOf(this.lines[at] ?? "") || endOf(this.content);
    return this.lines.with(at, this.shaped(model) + end).join("");
  }

  /** As in Salt, a line at an edge is indented only after a last line that has no end. */
  atEdge(edge: "start" | "end"): string {
    const last = this.lines.length - 1;
    if (edge === "start") return this.below(-1);
    return this.above(last + 1, endOf(this.lines[last] ?? "") ? -1 : last);
  }

  above(at: number, model: number): string {
    const start = at - this.height;
    const isThere = start >= 0 && [model, start - 1, start].some((other) => this.isAt(start, other));
    return isThere ? this.lines.join("") : this.insertedAt(at, model);
  }

  below(at: number): string {
    return this.isAt(at + 1, at) ? this.lines.join("") : this.insertedAt(at + 1, at);
  }

  /** One line between the two is replaced. Of several, one has to be the content. */
  between(first: number, last: number): string {
    const count = last - first - 1;
    if (count < 0) throw new Failure("The line that 'after' matches must come above the one that 'before' matches.");
    if (count === 0) return this.insertedAt(last, first);
    if (count === 1) return this.inPlaceOf(first + 1, first);
    if (this.lines.some((_, at) => at > first && at < last && this.isAt(at, first))) return this.lines.join("");
    throw new Failure(`There are ${count} lines between 'after' and 'before', so none can be chosen to replace.`);
  }

  private shaped(model: number): string {
    const bare = this.content.endsWith("\n") ? withoutEnd(this.content) : this.content.trimEnd();
    const modelLine = this.lines[model];
    return this.indents && modelLine !== undefined ? indentOf(modelLine) + bare.trimStart() : bare;
  }

  private isAt(start: number, model: number): boolean {
    const present = withoutEnd(this.lines.slice(start, start + this.height).join(""));
    return start < this.lines.length && (present === this.shaped(model) || present === withoutEnd(this.content));
  }

  private insertedAt(at: number, model: number): string {
    const [head, tail] = [this.lines.slice(0, at).join(""), this.lines.slice(at).join("")];
    const end = head === terminated(head) ? "\n" : endOf(this.content);
    return terminated(head) + this.shaped(model) + end + tail;
  }
}
