// Replacement templates, as re.sub reads them: `\1`, `\g<name>` and escapes such as `\n`.
import { readEscaped } from "./characters.ts";
import { Scanner } from "./scanner.ts";
import type { Translation } from "./translate.ts";

/** Literal text, and the numbers of the groups that go between. */
export function parseTemplate(template: string, pattern: Translation): (string | number)[] {
  const scanner = new Scanner(template, "replacement");
  const parts: (string | number)[] = [];
  while (!scanner.isDone) parts.push(scanner.take(/[^\\]+/y)?.[0] ?? readEscape(scanner, pattern));
  return parts;
}

function readEscape(scanner: Scanner, { groupCount, groupNumbers }: Translation): string | number {
  const start = scanner.at++;
  const octal = scanner.take(/0[0-7]{0,2}|[1-3][0-7]{2}/y)?.[0];
  if (octal !== undefined) return String.fromCharCode(Number.parseInt(octal, 8));
  const name = scanner.take(/\d\d?/y)?.[0] ?? scanner.take(/g<([^>]*)>/y)?.[1];
  if (name !== undefined) {
    const number = /^\d+$/.test(name) ? Number(name) : groupNumbers.get(name);
    if (number === undefined || number > groupCount) throw scanner.failure(`the pattern has no group '${name}'`, start);
    return number;
  }
  // Before a sign with no meaning, the backslash stays.
  if (scanner.take(/(?=[^A-Za-z\\])/y)) return "\\";
  return readEscaped(scanner, /^[A-Za-z]/);
}
