// Lines of text as Python sees them.

// biome-ignore lint/suspicious/noControlCharactersInRegex: these are the line ends of Python's `splitlines`
const RARE_LINE_ENDS = /\r\n?|[\v\f\x1c-\x1e\x85\u2028\u2029]/g;

/** The lines of `text` with `\n` between them, and no array made for a long one. Undefined when it has no lines. */
export function joinedLines(text: string): string | undefined {
  if (text === "") return undefined;
  const joined = text.replace(RARE_LINE_ENDS, "\n");
  return joined.endsWith("\n") ? joined.slice(0, -1) : joined;
}

/** Puts `separator` in place of each `\n`. Unlike `replaceAll`, it gives `$` no meaning. */
export const rejoin = (text: string, separator: string): string =>
  text.replaceAll("\n", separator.replaceAll("$", "$$$$"));
