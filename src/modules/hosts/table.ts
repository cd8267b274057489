// Reads and edits the text of a hosts file, in the layouts that Salt writes.

import { isIP } from "node:net";
import type { Context } from "../../declare/context.ts";
import { callFunction } from "../../declare/function.ts";
import { bareLines, joinLines } from "../../formats/lines.ts";
import { arg } from "../../value/arg.ts";
import { Failure } from "../../value/failure.ts";
import { repr, str } from "../../value/repr.ts";
import { itemsOf, type Value } from "../../value/value.ts";
import { type Editable, openOrStart } from "../file/edit/editable.ts";

export interface Host {
  readonly address: string;
  readonly names: string[];
  comment: string;
}

export const openHosts = (context: Context): Editable =>
  openOrStart(str(callFunction(context, "config.option", ["hosts.file"])));

const wordsOf = (text: string): string[] => text.split(/\s+/).filter((word) => word !== "");

function toNames(value: Value): string[] | undefined {
  const texts = (itemsOf(value) ?? [value]).map(str);
  return value === null || texts.some((text) => /[#\r\n\0]/.test(text.trim())) ? undefined : texts.flatMap(wordsOf);
}

export const hostNames = (doc: string) => arg.custom(doc, "host names, without # or a line break", toNames);

export const remark = (doc: string) =>
  arg.custom(doc, "one line of text", (value) =>
    value === null || /[\r\n]/.test(str(value).trim()) ? undefined : str(value).trim(),
  );

/** Undefined for a comment or a blank line. */
function parseHost(line: string): Host | undefined {
  const [entry = "", ...comment] = line.split("#");
  const [address, ...names] = wordsOf(entry);
  return address === undefined ? undefined : { address, names, comment: comment.join("#").trim() };
}

/** Comment lines, and one host for each address, where it first appears. */
export function rowsOf(text: string): (Host | string)[] {
  const hosts = new Map<string, Host>();
  return bareLines(text).flatMap<Host | string>((line) => {
    const host = parseHost(line);
    if (!host) return line.trim() || [];
    const first = hosts.getOrInsert(host.address, host);
    if (first === host) return host;
    first.names.push(...host.names);
    first.comment = host.comment || first.comment;
    return [];
  });
}

export const hostsOf = (text: string): Host[] => rowsOf(text).filter((row) => typeof row !== "string");

export const hostAt = (text: string, address: string): Host | undefined =>
  hostsOf(text).find((host) => host.address === address);

export const namesAt = (text: string, address: string): string[] => hostAt(text, address)?.names ?? [];

const lineOf = ({ address, names, comment }: Host): string =>
  [address, names.join(" "), comment ? `# ${comment}` : []].flat().join("\t\t").trimEnd();

function newHost(address: string, names: readonly string[], comment: string): Host {
  if (!isIP(address)) throw new Failure(`${repr(address)} is not an IP address.`);
  return { address, names: [...names], comment };
}

/** Any change lays the whole file out afresh. An empty `comment` leaves the present one. */
export function withNamesAdded(text: string, address: string, names: readonly string[], comment = ""): string {
  const rows = rowsOf(text);
  const host = rows.filter((row) => typeof row !== "string").find((row) => row.address === address);
  const lacking = names.filter((name) => !host?.names.includes(name));
  if (lacking.length === 0 && (!host || comment === "" || comment === host.comment)) return text;
  if (host) {
    host.names.push(...lacking);
    host.comment = comment || host.comment;
  } else {
    rows.push(newHost(address, names, comment));
  }
  return joinLines(rows.map((row) => (typeof row === "string" ? row : lineOf(row))));
}

/** A line that is left with no name goes. */
export function withNamesRemoved(text: string, address: string, names: readonly string[]): string {
  if (!namesAt(text, address).some((name) => names.includes(name))) return text;
  const lines = bareLines(text).flatMap((line) => {
    const host = parseHost(line);
    if (host?.address !== address) return line;
    const kept = host.names.filter((name) => !names.includes(name));
    return kept.length === 0 ? [] : `${address}\t\t${kept.join(" ")} ${host.comment && `# ${host.comment}`}`;
  });
  return joinLines(lines);
}

/** One line takes the place of all that the address has. With no names, it has none. */
export function withOnlyNames(text: string, address: string, names: readonly string[], comment = ""): string {
  const lines = bareLines(text);
  const isOwn = (line: string) => parseHost(line)?.address === address;
  const first = lines.findIndex(isOwn);
  const fresh = names.length > 0 ? [lineOf(newHost(address, names, comment))] : [];
  return joinLines(lines.filter((line) => !isOwn(line)).toSpliced(first < 0 ? lines.length : first, 0, ...fresh));
}
