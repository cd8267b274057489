// The keys that may log in as a user: the lines of authorized_keys, and changes to them.

import type { Context } from "../../declare/context.ts";
import { bareLines } from "../../formats/lines.ts";
import { publicUrl } from "../../host/http.ts";
import { readText } from "../../host/text-file.ts";
import { arg } from "../../value/arg.ts";
import { Failure, Missing } from "../../value/failure.ts";
import { findSource } from "../file/source.ts";
import type { User } from "../user/describe.ts";
import { checkedKey, isKey, KEY_TYPE, type KeyFile, keyType, readKeyFile } from "./keys.ts";

export interface AuthorizedKey {
  readonly key: string;
  readonly enc: string;
  readonly comment: string;
  readonly options: readonly string[];
}

export const authorizedArgs = {
  user: arg.string("The user who logs in with the key."),
  enc: keyType.default("ssh-rsa"),
  comment: arg.string("The comment after the key.").default(""),
  options: arg.strings('The options before the key, such as `no-pty` or `from="10.0.0.0/8"`.').default([]),
  config: arg
    .string("The file, from the user's home folder. `%u` stands for the user and `%h` for that folder.")
    .default(".ssh/authorized_keys"),
};

const QUOTED = String.raw`"(?:\\.|[^"\\])*"`;
const LINE = new RegExp(String.raw`^(?:((?:[^\s"]|${QUOTED})+)\s+)??(${KEY_TYPE})\s+(\S+)\s*(.*)$`, "s");
const OPTION = new RegExp(`(?:[^,"]|${QUOTED})+`, "g");

/** Undefined for a comment, or for a line that holds no key. */
export function parseLine(line: string): AuthorizedKey | undefined {
  const [, options = "", enc, key, comment = ""] = (!/^\s*#/.test(line) && LINE.exec(line.trim())) || [];
  return enc && key ? { key, enc, comment, options: options.match(OPTION) ?? [] } : undefined;
}

export const keysIn = (lines: readonly string[]): AuthorizedKey[] =>
  lines.flatMap((line) => parseLine(line) ?? []).filter(({ key }) => isKey(key));

const formatLine = ({ key, enc, comment, options }: AuthorizedKey): string =>
  `${options.length > 0 ? `${options.join()} ` : ""}${enc} ${key} ${comment}`;

function checkedLine(entry: AuthorizedKey): string {
  const line = formatLine(entry);
  if (/[\n\r\0]/.test(line)) throw new Failure("A key, with its options and comment, must be one line.");
  if (parseLine(line)?.key === checkedKey(entry.key)) return line;
  throw new Failure(
    `sshd could not read the options ${entry.options.join()}. Put a value with a space in double quotes.`,
  );
}

type Details = Omit<AuthorizedKey, "key">;

const completed = (entry: AuthorizedKey, { comment, options }: Omit<Details, "enc">): AuthorizedKey => ({
  ...entry,
  comment: entry.comment || comment.trim(),
  options: entry.options.length > 0 ? entry.options : options,
});

/** `text` is a whole line, or a bare key with perhaps a comment. `details` supply what it leaves out. */
export function keyFromText(text: string, details: Details): AuthorizedKey {
  const [, key = "", comment = ""] = /^(\S*)\s*(.*)$/s.exec(text.trim()) ?? [];
  return completed(parseLine(text) ?? { key, comment, enc: details.enc, options: [] }, details);
}

export function keysFromSource(context: Context, url: string, saltenv: string, options: readonly string[] = []) {
  const shown = publicUrl(url);
  const source = findSource(context, [{ url }], { saltenv, skipsVerifying: true });
  if (!source) throw new (url.startsWith("salt:") ? Failure : Missing)(`The source ${shown} does not exist.`);
  const keys = keysIn(bareLines(readText(source.fetch(), shown)));
  if (keys.length === 0) throw new Failure(`${shown} holds no public key.`);
  return keys.map((entry) => completed(entry, { comment: "", options }));
}

export function readAuthorized(user: User, config: string): KeyFile {
  const tokens = new Map([
    ["%%", "%"],
    ["%u", user.name],
    ["%U", String(user.uid)],
    ["%h", user.home],
  ]);
  const expanded = config.replace(/%.?/g, (token) => {
    const text = tokens.get(token);
    if (text === undefined) throw new Failure(`'config' holds ${token}. It may hold ${[...tokens.keys()].join(", ")}.`);
    return text;
  });
  return readKeyFile(expanded, user);
}

export type KeyStatus = "add" | "update" | "exists";

export function statusOf(lines: readonly string[], wanted: AuthorizedKey): KeyStatus {
  const present = keysIn(lines.filter((line) => line.includes(wanted.key))).findLast(({ key }) => key === wanted.key);
  return !present ? "add" : formatLine(present) === formatLine(wanted) ? "exists" : "update";
}

/** The lines with each key added or brought up to date, and what that took. Of a key given twice, the last counts. */
export function withKeys(present: readonly string[], wanted: readonly AuthorizedKey[]) {
  let lines = [...present];
  const statuses = new Map<string, KeyStatus>();
  for (const [key, entry] of new Map(wanted.map((one) => [one.key, one]))) {
    const line = checkedLine(entry);
    const status = statusOf(present, entry);
    if (status === "add") lines.push(line);
    if (status === "update") lines = lines.map((old) => (parseLine(old)?.key === key ? line : old));
    statuses.set(key, status);
  }
  const all = [...statuses.values()];
  const overall: KeyStatus = all.includes("update") ? "update" : all.includes("add") ? "add" : "exists";
  return { lines, statuses, overall };
}

export const withoutKeys = (lines: readonly string[], unwanted: readonly Pick<AuthorizedKey, "key">[]): string[] =>
  lines.filter((line) => {
    const listed = parseLine(line)?.key;
    return !unwanted.some(({ key }) => key === listed);
  });
