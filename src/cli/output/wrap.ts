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
  text.replace(/([^\t\r\n]*)\t/g, (_, run: string) => run + " ".repeat(8 - ([...run].length % 8)));

export function wrapText(text: string, width: number): string[] {
  const lines: string[] = [];
  let line: string[] = [];
  const endLine = () => {
    const finished = line.join("").replace(/ +$/, "");
    if (finished) lines.push(finished);
    line = [];
  };
  for (const piece of expandTabs(text)
    .replace(/[\n-\r]/g, " ")
    .split(BREAKS)) {
    let rest = [...piece];
    while (line.length + rest.length > width) {
      if (rest.length > width) {
        const room = width - line.length;
        const hyphen = rest.slice(0, room).lastIndexOf("-");
        const cut = rest.slice(0, Math.max(hyphen, 0)).some((character) => character !== "-") ? hyphen + 1 : room;
        line.push(...rest.slice(0, cut));
        rest = rest.slice(cut);
      }
      endLine();
    }
    if (line.length > 0 || lines.length === 0 || rest[0] !== " ") line.push(...rest);
  }
  endLine();
  return lines;
}
