// Splitting and quoting of words by the POSIX shell's rules, as Python's shlex does. Nothing is expanded.
import { Failure } from "../value/failure.ts";

const PIECE = /([ \t\r\n]+)|([^ \t\r\n'"\\]+)|\\(.)|'([^']*)'|"([^"\\]*(?:\\.[^"\\]*)*)"|(.)/gs;

export function splitShellWords(text: string): string[] {
  const words: string[] = [];
  let word: string | undefined;
  for (const piece of text.matchAll(PIECE)) {
    const [, space, bare, escaped, singleQuoted, doubleQuoted, unfinished] = piece;
    // The text stays out of these messages, since a command line may hold a password.
    if (unfinished === "\\") throw new Failure("The text ends in a backslash that escapes nothing.");
    if (unfinished)
      throw new Failure(`The ${unfinished} at character ${piece.index + 1} has no closing quotation mark.`);
    if (space === undefined) {
      word = (word ?? "") + (bare ?? escaped ?? singleQuoted ?? doubleQuoted?.replace(/\\(["\\])/g, "$1"));
    } else if (word !== undefined) {
      words.push(word);
      word = undefined;
    }
  }
  if (word !== undefined) words.push(word);
  return words;
}

export const quoteShellWord = (text: string): string =>
  /^[\w@%+=:,./-]+$/.test(text) ? text : `'${text.replaceAll("'", `'"'"'`)}'`;
