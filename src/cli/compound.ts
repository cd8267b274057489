// Salt's compound commands: `test.ping,cmd.run , 'echo hi'` is one job of two functions.
import { UsageFailure } from "./flags.ts";

/** The words for each of `count` functions. If enough separators stand alone, those inside a word are text. */
export function wordsByFunction(count: number, words: readonly string[], separator: string): string[][] {
  const standAlone = words.filter((word) => word === separator).length === count - 1;
  const groups: string[][] = [[]];
  for (const word of words) {
    const pieces = standAlone && word !== separator ? [word] : word.split(separator);
    for (const [index, piece] of pieces.entries()) {
      if (index > 0) groups.push([]);
      if (piece !== "" || word === "") groups.at(-1)?.push(piece);
    }
  }
  if (groups.length === count) return groups;
  throw new UsageFailure(
    `${count} functions need ${count} lists of arguments with '${separator}' between them, not ${groups.length}.`,
  );
}
