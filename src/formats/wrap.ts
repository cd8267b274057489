// Fills a paragraph to a width, breaking where Python's textwrap does.

const LETTER = "[\\p{L}_]";
const BEFORE_DASH = `[\\p{L}\\p{N}_!"'&.,?]`;
const AFTER_DASH = "[\\p{L}\\p{N}_]";

/** Around blanks, after the hyphen of a compound word, and around a dash of two hyphens or more. */
const BREAKS = new RegExp(
  [
    "(?<= )(?! )|(?<! )(?= )",
    `(?<=${LETTER}-?${LETTER}-)(?=${LETTER}-?${LETTER})`,
    `(?<=${BEFORE_DASH})(?=--+${AFTER_DASH})|(?=${AFTER_DASH})(?<=${BEFORE_DASH}--+)`,
  ].join("|"),
  "u",
);

const expandTabs = (text: string): string =>
  text.replace(/(?<![^\t\r\n])([^\t\r\n]*)\t/g, (_, run: string) => run + " ".repeat(8 - ([...run].length % 8)));

/** How much of a word that is longer than a line goes into `room`: up to a hyphen, if it has one. */
function cutAt(word: readonly string[], room: number): number {
  const hyphen = word.slice(0, room).lastIndexOf("-");
  return hyphen > 0 && word.slice(0, hyphen).some((character) => character !== "-") ? hyphen + 1 : room;
}

export function wrapText(text: string, width: number): string[] {
  const lines: string[] = [];
  let line: string[] = [];
  const endLine = (isCut: boolean) => {
    if (line.some((character) => character !== " "))
      lines.push(isCut ? line.join("") : line.join("").replace(/ +$/, ""));
    line = [];
  };
  const pieces = expandTabs(text)
    .replace(/[\n-\r]/g, " ")
    .split(BREAKS);
  for (const piece of pieces) {
    const characters = [...piece];
    let start = 0;
    while (line.length + characters.length - start > width) {
      const isCut = characters.length - start > width;
      const count = isCut ? cutAt(characters.slice(start, start + width), width - line.length) : 0;
      line.push(...characters.slice(start, start + count));
      start += count;
      endLine(isCut && piece[0] !== " ");
    }
    if (line.length > 0 || lines.length === 0 || piece[0] !== " ") line.push(...characters.slice(start));
  }
  endLine(false);
  return lines;
}
