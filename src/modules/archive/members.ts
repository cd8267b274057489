// What an archive holds, whatever its format, and whether that is safe to unpack.
import { dirname } from "node:path";
import { confinePath } from "../../files/url.ts";
import { Failure } from "../../value/failure.ts";

export interface Member {
  /** As it is stored, less a folder's final slash. */
  readonly name: string;
  readonly kind: "directory" | "link" | "file";
  /** The member of which it is a hard link. */
  readonly twin?: string | undefined;
}

export const FORMATS = ["tar", "zip"] as const;
export type Format = (typeof FORMATS)[number];

export function formatOf(name: string): Format {
  if (/\.(tar(\.(gz|bz2|xz|lzma|zst))?|t(gz|bz2?|xz|lz|zst))$/i.test(name)) return "tar";
  if (/\.zip$/i.test(name)) return "zip";
  throw new Failure(`The name ${name} does not tell the archive's format. Set archive_format to tar or zip.`);
}

/** A folder ends in a slash. */
export const listedName = ({ name, kind }: Member): string => (kind === "directory" ? `${name}/` : name);

/** As tar's `--strip-components` does, which drops a member that has too few. */
export const stripped = (members: readonly Member[], count: number): Member[] =>
  members
    .map((member) => ({ ...member, name: member.name.split("/").slice(count).join("/") }))
    .filter(({ name }) => name !== "");

/** The folders above a plain relative path, innermost first. */
export function* foldersAbove(path: string): Generator<string> {
  for (let folder = dirname(path); folder !== "." && folder !== "/"; folder = dirname(folder)) yield folder;
}

/** Without `./` and repeated slashes. The destination itself is `.`. */
export const plainName = ({ name }: Member): string => confinePath(name) ?? name;

/** A link may lead anywhere, but nothing may be unpacked through one. */
export function refuseEscapes(members: readonly Member[]): void {
  const links = new Set(members.filter(({ kind }) => kind === "link").map(plainName));
  const escapes = (name: string) => {
    const plain = name.split("/").includes("..") ? undefined : confinePath(name);
    return plain === undefined || foldersAbove(plain).some((folder) => links.has(folder));
  };
  const culprit = members.find(({ name, twin }) => escapes(name) || (twin !== undefined && escapes(twin)));
  if (culprit) {
    throw new Failure(
      `The member ${JSON.stringify(culprit.name)} could reach outside the destination, so nothing is unpacked.`,
    );
  }
}

/** What unpacking puts at each path, the folders that it only implies included. */
export function kindsByPath(members: readonly Member[]): Map<string, Member["kind"]> {
  const kinds = new Map<string, Member["kind"]>();
  for (const member of members) {
    const path = plainName(member);
    for (const folder of [...foldersAbove(path)].reverse()) kinds.set(folder, "directory");
    if (path !== ".") kinds.set(path, member.kind);
  }
  return kinds;
}

/** The verbose form of `archive.list`. */
export function sortedByKind(members: readonly Member[]) {
  const named = (kind: Member["kind"]) =>
    [...new Set(members.filter((member) => member.kind === kind).map(listedName))].sort();
  const [dirs, files, links] = [named("directory"), named("file"), named("link")];
  const tops = new Set(dirs.map((name) => name.slice(0, name.indexOf("/") + 1)));
  return {
    dirs,
    files,
    links,
    top_level_dirs: [...tops],
    top_level_files: files.filter((name) => !name.includes("/")),
    top_level_links: links.filter((name) => !name.includes("/")),
  };
}
