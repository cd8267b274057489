// Small operations on text that is made of lines.

export const withoutEnd = (line: string): string => line.replace(/\r?\n$/, "");

/** Empty for a last line that has no end. */
export const endOf = (line: string): string => line.slice(withoutEnd(line).length);

/** Makes sure that what is added next starts on a line of its own. */
export const terminated = (text: string): string => (text === "" || text.endsWith("\n") ? text : `${text}\n`);

export const indentOf = (line: string): string => line.slice(0, line.search(/[^ \t]|$/));

/** Drops every leading character that is one of `characters`. */
export function stripStart(line: string, characters: string): string {
  let start = 0;
  while (start < line.length && characters.includes(line.charAt(start))) start++;
  return line.slice(start);
}
