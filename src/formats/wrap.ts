// Fills text to a width, breaking where Python's textwrap does.

const BLANKS = "[\\t-\\r ]";
const LETTER = "[\\p{L}_]";
const WORDLIKE = "[\\p{L}\\p{N}_]";

/** A line may break after a hyphen inside a word, and on either side of a dash written as `--`. */
const BREAK = new RegExp(
  [
    `(${BLANKS}+)`,
    `(?<=${LETTER}{2}-|${LETTER}-${LETTER}-)(?=${LETTER}-?${LETTER})`,
    `(?<=${WORDLIKE}|[!"'&.,?])(-{2,})(?=${WORDLIKE})`,
  ].join("|"),
  "u",
);

interface Wrapping {
  readonly width: number;
  readonly breaksLongWords: boolean;
  readonly breaksOnHyphens: boolean;
}

/** How much of an overlong word goes on a line with `room` left. */
function fittingLength(word: readonly string[], room: number, breaksOnHyphens: boolean): number {
  const hyphen = breaksOnHyphens ? word.slice(0, room).lastIndexOf("-") : -1;
  return hyphen > 0 && word.slice(0, hyphen).some((character) => character !== "-") ? hyphen + 1 : room;
}

export function wrapLine(paragraph: string, { width, breaksLongWords, breaksOnHyphens }: Wrapping): string[] {
  const waiting = paragraph
    .split(breaksOnHyphens ? BREAK : new RegExp(`(${BLANKS}+)`))
    .filter(Boolean)
    .reverse();
  const isBlank = (chunk: string | undefined) => chunk !== undefined && /^\s*$/.test(chunk);
  const lines: string[] = [];
  while (waiting.length > 0) {
    if (lines.length > 0 && isBlank(waiting.at(-1))) waiting.pop();
    const line: string[] = [];
    let room = width;
    for (let next = waiting.at(-1); next !== undefined && [...next].length <= room; next = waiting.at(-1)) {
      line.push(...waiting.splice(-1));
      room -= [...next].length;
    }
    const word = Array.from(waiting.at(-1) ?? "");
    if (word.length > width && breaksLongWords) {
      const cut = fittingLength(word, room, breaksOnHyphens);
      line.push(word.slice(0, cut).join(""));
      waiting.splice(-1, 1, word.slice(cut).join(""));
    } else if (word.length > width && line.length === 0) {
      line.push(...waiting.splice(-1));
    }
    if (isBlank(line.at(-1))) line.pop();
    if (line.length > 0) lines.push(line.join(""));
  }
  return lines;
}

const expandTabs = (text: string): string =>
  text.replace(/(?<![^\t\r\n])([^\t\r\n]*)\t/g, (_, run: string) => run + " ".repeat(8 - ([...run].length % 8)));

/** Fills all of the text as one paragraph. */
export const wrapText = (text: string, width: number): string[] =>
  wrapLine(expandTabs(text).replace(/[\n-\r]/g, " "), { width, breaksLongWords: true, breaksOnHyphens: true });
