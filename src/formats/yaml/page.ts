// The text of a YAML document as it is written: keeps the column, and knows when a space or a new line is due.

/** `margin`: the line holds only indentation and the marks `-`, `?` and `:`, so a nested entry may share it. */
type Position = "margin" | "after-mark" | "after-opening" | "after-text";

const SURROGATE_PAIR = /[\ud800-\udbff][\udc00-\udfff]/g;

export class Page {
  text = "";
  private column = 0;
  private position: Position = "margin";

  constructor(private readonly width: number) {}

  get isFull(): boolean {
    return this.column > this.width;
  }

  get isAfterMark(): boolean {
    return this.position === "after-mark";
  }

  /** Adds text that touches what came before. */
  append(text: string): void {
    this.text += text;
    this.column += text.length - (text.match(SURROGATE_PAIR)?.length ?? 0);
    this.position = "after-text";
  }

  /** Adds text that stands apart from what came before. */
  word(text: string, position: Position = "after-text"): void {
    this.append(this.position === "margin" || this.position === "after-opening" ? text : ` ${text}`);
    this.position = position;
  }

  lineBreak(character = "\n"): void {
    this.text += character;
    this.column = 0;
    this.position = "margin";
  }

  /** Goes to `indent`, on a new line unless this one has room and holds no text yet. */
  moveTo(indent: number): void {
    const room = this.position === "margin" ? indent - this.column : this.isAfterMark ? indent - this.column - 1 : -1;
    if (room < 0) this.lineBreak();
    this.text += " ".repeat(indent - this.column);
    this.column = indent;
    this.position = "margin";
  }

  /** Appends one line of text, turning each space that `spaces` finds past the width into a line break. */
  fold(line: string, spaces: RegExp, indent: number, beforeLeadingSpace = ""): void {
    const pieces = this.column + line.length > this.width ? line.split(spaces) : [line];
    for (const [index, piece] of pieces.entries()) {
      if (index === 0) this.append(piece);
      else if (!this.isFull) this.append(` ${piece}`);
      else {
        this.moveTo(indent);
        this.append(piece.startsWith(" ") ? beforeLeadingSpace + piece : piece);
      }
    }
  }
}
