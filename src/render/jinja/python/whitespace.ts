// Whitespace as Python sees it, which is not quite JavaScript's.

/** The inside of a character class. */
export const SPACES = "\\t-\\r\\x1c-\\x20\\x85\\xa0\\u1680\\u2000-\\u200a\\u2028\\u2029\\u202f\\u205f\\u3000";

const SPACE = new RegExp(`[${SPACES}]`);

export function isSpaceAt(text: string, index: number): boolean {
  const code = text.charCodeAt(index);
  if (code < 0x80) return (code >= 0x1c && code <= 0x20) || (code >= 9 && code <= 13);
  return SPACE.test(text.charAt(index));
}

/** The index of the first character from `index` on that is not whitespace. */
export function skipSpace(text: string, index = 0): number {
  let at = index;
  while (isSpaceAt(text, at)) at++;
  return at;
}

export function stripEnd(text: string): string {
  let end = text.length;
  while (isSpaceAt(text, end - 1)) end--;
  return text.slice(0, end);
}

export const strip = (text: string): string => stripEnd(text.slice(skipSpace(text)));

// biome-ignore lint/suspicious/noControlCharactersInRegex: Python ends lines at these control characters.
const LINE_END = /(\r\n|[\n-\r\x1c-\x1e\x85\u2028\u2029])/;

export function splitLines(text: string, keepEnds = false): string[] {
  const parts = text.split(LINE_END);
  const lines: string[] = [];
  for (let index = 0; index < parts.length; index += 2) {
    const [line = "", end = ""] = [parts[index], parts[index + 1]];
    if (line !== "" || end !== "") lines.push(keepEnds ? line + end : line);
  }
  return lines;
}
