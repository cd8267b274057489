// Unpacks an archive in a private folder, and moves the result into place only once all of it is there.
import { chmodSync, mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { splitShellWords } from "../../formats/shell-words.ts";
import { MODE_BITS, temporaryPath } from "../../host/atomic-file.ts";
import { canonicalPath } from "../../host/entry.ts";
import { Handle } from "../../host/handle.ts";
import { runTool } from "../../host/query.ts";
import { mergeTree, removeTree } from "../../host/trees.ts";
import { type ArgValues, arg } from "../../value/arg.ts";
import { Failure } from "../../value/failure.ts";
import { textOrOff } from "../file/arguments.ts";
import { type Format, listedName, type Member, plainName, refuseEscapes, stripped } from "./members.ts";
import { readsDestination, runTar, strippedCount, tarMembers, tarOptions } from "./tar.ts";
import { checkReadable, type ZipMember, zipContent, zipMembers } from "./zip.ts";

export const unpackArgs = {
  options: textOrOff("Options for tar or unzip, such as `--strip-components=1`."),
  list_options: textOrOff("A command that decompresses a tar archive, if tar does not know how."),
  excludes: arg.strings("Members of a zip archive to leave out, as a list or joined by commas.").default([]),
  password: textOrOff("The password of a zip archive."),
  use_cmd_unzip: arg.boolean("Run unzip instead of the built-in reader. `options` implies it.").optional(),
  extract_perms: arg.boolean("Give the built-in reader's files the modes that the zip archive records.").default(true),
};

export type UnpackArgs = ArgValues<typeof unpackArgs>;

export interface Archive {
  /** As they will be named in the destination. */
  readonly members: readonly Member[];
  /** Into a folder that exists. Returns the lines that Salt reports. */
  unpack(destination: string): string[];
}

/** Reads the list of members, and refuses an archive that is unsafe or that cannot be unpacked as asked. */
export function openArchive(path: string, format: Format, args: UnpackArgs): Archive {
  if (format === "zip") return openZip(path, args);
  if (args.password || args.excludes.length > 0) throw new Failure("password and excludes are for zip archives only.");
  const stored = tarMembers(path, args.list_options);
  const members = stripped(stored, strippedCount(args.options ?? ""));
  for (const each of [stored, members]) refuseEscapes(each);
  const options = tarOptions(args.options ?? "");
  return {
    members,
    unpack(destination) {
      if (readsDestination(options)) return runTar(path, destination, options);
      if (args.options) return staged(destination, members, (folder) => runTar(path, folder, options));
      staged(destination, members, (folder) => runTar(path, folder, ["--same-permissions"]));
      return stored.map(({ name }) => name);
    },
  };
}

function openZip(path: string, args: UnpackArgs): Archive {
  const { options = "", password, use_cmd_unzip: runsUnzip = options !== "" } = args;
  const excludes = args.excludes.flatMap((joined) => joined.split(",")).map((name) => name.trim());
  const stored = zipMembers(path);
  refuseEscapes(stored);
  const members = stored.filter((member) => !excludes.includes(listedName(member)));
  if (!runsUnzip) {
    if (options) throw new Failure("options are for unzip, so use_cmd_unzip cannot be False.");
    for (const member of members) checkReadable(path, member, password);
    return {
      members,
      unpack: (destination) => staged(destination, members, (to) => writeZip(path, members, to, args)),
    };
  }
  if (password || members.some(({ isEncrypted }) => isEncrypted)) {
    throw new Failure("unzip would show the password to every user. Leave out options and use_cmd_unzip.");
  }
  const words = splitShellWords(options);
  const unzip = (folder: string) =>
    runTool(["unzip", ...words, path, "-d", folder, ...(excludes.length > 0 ? ["-x", ...excludes] : [])]).stdout;
  // With one of these, unzip compares each member with the file that is there.
  const isInPlace = words.some((word) => /^-[A-Za-z]*[fnuB]/.test(word));
  return {
    members,
    unpack(destination) {
      if (isInPlace) return unzip(destination).split("\n");
      return staged(destination, members, (folder) => unzip(folder).replaceAll(folder, destination).split("\n"));
    },
  };
}

function writeZip(path: string, members: readonly ZipMember[], folder: string, args: UnpackArgs): string[] {
  const placeOf = (member: Member) => join(folder, plainName(member));
  // Links go last, so that nothing is written through one, and modes go on when nothing more is to be added.
  const [links, others] = [true, false].map((isLink) => members.filter(({ kind }) => (kind === "link") === isLink));
  for (const member of [...(others ?? []), ...(links ?? [])]) {
    const place = placeOf(member);
    mkdirSync(member.kind === "directory" ? place : dirname(place), { recursive: true });
    if (member.kind === "file") writeFileSync(place, zipContent(path, member, args.password));
    if (member.kind === "link") symlinkSync(zipContent(path, member, args.password), place);
  }
  for (const member of others?.toReversed() ?? []) {
    if (args.extract_perms && member.mode !== 0) chmodSync(placeOf(member), member.mode & MODE_BITS);
  }
  return members.map(listedName);
}

function staged(destination: string, members: readonly Member[], fill: (folder: string) => string[]): string[] {
  const real = canonicalPath(destination);
  const shell = temporaryPath(real);
  mkdirSync(shell, 0o700);
  try {
    // Whoever can write to the destination can rename the folder, so it is reached through a hold on it.
    using held = Handle.folder(shell);
    if (Number(held.stat().uid) !== process.geteuid?.()) throw new Failure(`${shell} was replaced as it was made.`);
    // An archive may set the mode of its top, which therefore cannot be what keeps others out.
    const folder = `${held.path.replace("self", String(process.pid))}/top`;
    mkdirSync(folder);
    const lines = fill(folder);
    const listed = new Set(members.map(plainName));
    mergeTree(folder, real, (relative) => listed.has(relative || "."));
    return lines;
  } finally {
    removeTree(shell);
  }
}
