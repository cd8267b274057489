// Reads and writes the parts of a GRANT statement: its privileges, and what they are on.
import { ArgumentFailure } from "../../value/failure.ts";
import { identifier } from "./client.ts";

export const ALL = "ALL PRIVILEGES";
export const GRANT_OPTION = "GRANT OPTION";

export interface Privilege {
  readonly name: string;
  readonly column?: string;
}

export interface Target {
  readonly sql: string;
  /** The same for each spelling of one target. */
  readonly key: string;
}

export interface Grant {
  readonly privileges: readonly Privilege[];
  readonly target: Target;
}

const QUOTED = "`(?:[^`]|``)*`";
const PRIVILEGE = new RegExp(`\\s*([a-z_][\\w\\s]*)(?:\\(((?:${QUOTED}|[^()\`])+)\\)\\s*)?(?:,|$)`, "giy");
const COLUMN = new RegExp(`${QUOTED}|[^,\\s]+`, "g");
const WRITTEN_TARGET = new RegExp(`^((?:FUNCTION|PROCEDURE) )?(${QUOTED}|[^.\`]+)\\.(${QUOTED}|[^.\`]+)$`, "i");
const GRANT_LINE = new RegExp(`^GRANT ((?:${QUOTED}|[^\`])+?) ON ((?:${QUOTED}|[^\`])+?) TO `);

const unquoted = (name: string): string => (name.startsWith("`") ? name.slice(1, -1).replaceAll("``", "`") : name);

/** A name becomes keywords of a statement, so it is words alone, and none that would end the list. */
export function parsePrivileges(text: string): Privilege[] | undefined {
  const matches = [...text.matchAll(PRIVILEGE)];
  if (text === "" || matches.map(([whole]) => whole).join("") !== text) return undefined;
  const privileges = matches.flatMap(([, words = "", columns]): Privilege[] => {
    const name = words.trim().toUpperCase().replace(/\s+/g, " ").replace(/^ALL$/, ALL);
    return columns?.match(COLUMN)?.map((column) => ({ name, column: unquoted(column) })) ?? [{ name }];
  });
  return privileges.some(({ name }) => /\b(ON|TO|FROM)\b/.test(name)) ? undefined : privileges;
}

export const privilegesSql = (privileges: readonly Privilege[]): string =>
  privileges.map(({ name, column }) => (column === undefined ? name : `${name} (${identifier(column)})`)).join(", ");

function targetOf(kind: string, database: string, table: string): Target {
  const quoted = (name: string) => (name === "*" ? name : identifier(name));
  // Only a grant on a whole database takes a pattern. As in Salt, one with `_` and one with `\_` count as the same.
  const plain = table === "*" ? database.replace(/\\(.)/gs, "$1") : database;
  return { sql: `${kind}${quoted(database)}.${quoted(table)}`, key: JSON.stringify([kind, plain, table]) };
}

/** A target as a statement has it, with or without backticks. */
function parseWrittenTarget(text: string): Target | undefined {
  const [, kind = "", database, table = ""] = WRITTEN_TARGET.exec(text) ?? [];
  return database === undefined ? undefined : targetOf(kind.toUpperCase(), unquoted(database), unquoted(table));
}

function parsePlainTarget(text: string): Target | undefined {
  const [, database, table = ""] = /^(.+)\.([^.]+)$/s.exec(text) ?? [];
  return database === undefined
    ? undefined
    : targetOf("", table === "*" ? database.replace(/[_\\]/g, "\\$&") : database, table);
}

export function parseTarget(text: string, isPlain: boolean): Target {
  const target = isPlain ? parsePlainTarget(text) : parseWrittenTarget(text);
  if (!target) throw new ArgumentFailure("'database' must be a database and a table, such as shop.* or shop.orders.");
  return target;
}

/** Undefined for a line of SHOW GRANTS that gives a role or a proxy. */
export function parseGrantLine(line: string): Grant | undefined {
  const [head = "", names = "", on = ""] = GRANT_LINE.exec(line) ?? [];
  const [privileges, target] = [parsePrivileges(names), parseWrittenTarget(on)];
  if (!privileges || !target) return undefined;
  const isGrantable = / WITH GRANT OPTION\b[\w .]*$/.test(line.slice(head.length));
  return { privileges: isGrantable ? [...privileges, { name: GRANT_OPTION }] : privileges, target };
}
