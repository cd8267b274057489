// The archive functions.
import { mkdirSync, rmSync } from "node:fs";
import { dirname, resolve } from "node:path";
import type { Context } from "../../declare/context.ts";
import { defineFunction } from "../../declare/function.ts";
import { applySteps } from "../../declare/steps.ts";
import { splitShellWords } from "../../formats/shell-words.ts";
import { temporaryPath } from "../../host/atomic-file.ts";
import { publicUrl } from "../../host/http.ts";
import { operand, runTool, type ToolOptions } from "../../host/query.ts";
import { type ArgValues, arg } from "../../value/arg.ts";
import { ArgumentFailure, Failure } from "../../value/failure.ts";
import { dict } from "../../value/value.ts";
import { anyPath, textOrOff } from "../file/arguments.ts";
import { findSource } from "../file/source.ts";
import { expandGlob } from "../file/tree.ts";
import { archive_format, trim_output, withTrimNote } from "./arguments.ts";
import { type Format, foldersAbove, formatOf, listedName, type Member, sortedByKind, stripped } from "./members.ts";
import { tarMembers } from "./tar.ts";
import { openArchive, type UnpackArgs, unpackArgs } from "./unpack.ts";
import { zipMembers } from "./zip.ts";

const name = arg.string("The archive: a salt://, http:// or https:// address, or an absolute path.");
const fetchArgs = {
  saltenv: arg.string("The file environment.").default("base"),
  source_hash: textOrOff("The hash that the archive must have."),
  use_etag: arg.boolean("Reuse an earlier download while its ETag holds.").default(false),
};
const clean = arg.boolean("Remove a download from the cache afterwards.").default(false);
const template = arg.unsupported("Render the names before the call.");
const runas = arg.string("The user to run the program as.").optional();
const cwd = arg.absolutePath("The folder in which relative paths start.").optional();
const sources = arg.strings("Paths or globs, as a list or joined by commas.");

type Fetching = ArgValues<typeof fetchArgs> & { readonly name: string; readonly clean: boolean };

function withLocalCopy<T>(args: Fetching, context: Context, use: (path: string) => T): T {
  const source = findSource(context, [{ url: args.name }], {
    saltenv: args.saltenv,
    hash: args.source_hash,
    skipsVerifying: !args.source_hash,
    checksServed: true,
    reuse: args.use_etag ? "etag" : undefined,
  });
  if (!source) throw new Failure(`${publicUrl(args.name)} does not exist.`);
  const result = use(source.fetch());
  if (args.clean && source.kind === "download") rmSync(source.fetch(), { force: true });
  return result;
}

/** A zip archive need not list its folders. */
function withFolders(members: readonly Member[]): Member[] {
  const implied = members.flatMap((member) => [...foldersAbove(member.name)].slice(0, 1));
  return [...members, ...implied.map((folder): Member => ({ name: folder, kind: "directory" }))];
}

export const list = defineFunction({
  doc: "List the members of a tar or zip archive.",
  example: "salt://app.tar.gz verbose=True",
  args: {
    name,
    archive_format,
    options: unpackArgs.list_options,
    strip_components: arg.integer("Drop this many leading folders from each name.", 0).default(0),
    clean,
    verbose: arg.boolean("Sort them into dirs, files and links, and say which are at the top.").default(false),
    ...fetchArgs,
  },
  run(args, context) {
    const format = args.archive_format ?? formatOf(publicUrl(args.name));
    const stored = withLocalCopy(args, context, (path) =>
      format === "tar" ? tarMembers(path, args.options) : withFolders(zipMembers(path)),
    );
    const members = stripped(stored, args.strip_components);
    return args.verbose ? dict(sortedByKind(members)) : [...new Set(members.map(listedName))].sort();
  },
});

export const is_encrypted = defineFunction({
  doc: "Return whether a zip archive needs a password.",
  example: "/srv/app.zip",
  args: { name, clean, ...fetchArgs },
  run: (args, context) => withLocalCopy(args, context, zipMembers).some(({ isEncrypted }) => isEncrypted),
});

function unpackInto(path: string, dest: string, format: Format, args: UnpackArgs): string[] {
  const archive = openArchive(resolve(path), format, args);
  mkdirSync(dest, { recursive: true });
  return archive.unpack(resolve(dest));
}

const dest = anyPath("The directory to unpack into.");

export const extract = defineFunction({
  doc: "Unpack a local tar or zip archive as `archive.extracted` does, and list what it held. Salt has no such function.",
  example: "/tmp/app.tar.gz /opt",
  args: { path: anyPath("The archive."), dest, archive_format, ...unpackArgs },
  run: (args) => unpackInto(args.path, args.dest, args.archive_format ?? formatOf(args.path), args),
});

const unzipping = (doc: string, use_cmd_unzip: true | undefined) =>
  defineFunction({
    doc,
    example: "/tmp/app.zip /opt/app",
    args: {
      zip_file: anyPath("The archive."),
      dest,
      excludes: unpackArgs.excludes,
      options: unpackArgs.options,
      template,
      runas: arg.unsupported("Give archive.extracted a user."),
      trim_output,
      password: unpackArgs.password,
      extract_perms: unpackArgs.extract_perms,
    },
    run(args) {
      const lines = unpackInto(args.zip_file, args.dest, "zip", { ...args, use_cmd_unzip, list_options: undefined });
      return withTrimNote(lines, args.trim_output);
    },
  });

export const unzip = unzipping("Unpack a zip archive, and list its members. It needs no program.", undefined);
export const cmd_unzip = unzipping("Unpack a zip archive with unzip, and return what that printed.", true);

function linesOf(argv: readonly string[], options: ToolOptions): string[] {
  const { stdout, stderr } = runTool(argv, { ...options, env: { LC_ALL: "C.UTF-8" } });
  return [stderr, stdout].filter(Boolean).flatMap((text) => text.split("\n"));
}

/** A glob that fits nothing is passed on, for the program to complain of. */
const expanded = (given: readonly string[], folder = "/"): string[] =>
  (given.length === 1 ? given.flatMap((joined) => joined.split(",")) : given).flatMap((untrimmed) => {
    const glob = untrimmed.trim();
    const prefix = glob.startsWith("/") ? "" : `${folder}/`;
    const paths = expandGlob(prefix + glob).map((path) => path.slice(prefix.length));
    return (paths.length > 0 ? paths : [glob]).map((path) => (/^[-@]/.test(path) ? `./${path}` : path));
  });

export const tar = defineFunction({
  doc: "Run tar, and return the lines that it printed.",
  example: "czvf /tmp/etc.tar.gz /etc",
  args: {
    options: arg.string("Its options, which end in `f`."),
    tarfile: anyPath("The archive."),
    sources: sources.default([]),
    dest: dest.optional(),
    cwd,
    template,
    runas,
  },
  run(args) {
    const words = splitShellWords(args.options);
    if (words.length === 0) throw new ArgumentFailure("'options' is empty.");
    // With a colon and no slash before it, tar would take the name for another host's.
    const file = args.tarfile.startsWith("/") ? args.tarfile : `./${args.tarfile}`;
    const change = args.dest === undefined ? [] : [`--directory=${args.dest}`];
    return linesOf(["tar", ...words, file, ...change, ...expanded(args.sources, args.cwd)], args);
  },
});

const options = arg.string("The program's options.").default("");

export const gzip = defineFunction({
  doc: "Compress a file with gzip, in place of the original.",
  example: "/var/log/app.log.1",
  args: { sourcefile: anyPath("The file."), template, runas, options },
  run: (args) => linesOf(["gzip", ...splitShellWords(args.options), "--", args.sourcefile], args),
});

export const gunzip = defineFunction({
  doc: "Decompress a file with gunzip, in place of the original.",
  example: "/var/log/app.log.1.gz",
  args: { gzipfile: anyPath("The file."), template, runas, options },
  run: (args) => linesOf(["gunzip", ...splitShellWords(args.options), "--", args.gzipfile], args),
});

const zipArgs = { zip_file: anyPath("The archive."), sources, template, cwd, runas };

const runZip = (path: string, args: ArgValues<typeof zipArgs>): string[] =>
  linesOf(["zip", "-r", operand("a zip file", path), ...expanded(args.sources, args.cwd)], args);

export const cmd_zip = defineFunction({
  doc: "Add paths to a zip archive with zip, and return what that printed.",
  example: "/tmp/site.zip site cwd=/srv",
  args: zipArgs,
  run: (args) => runZip(args.zip_file, args),
});

export const zip = defineFunction({
  doc: "Make a new zip archive with zip, and list its members.",
  example: "/tmp/site.zip site cwd=/srv",
  args: { ...zipArgs, zip64: arg.boolean("Zip64 is used wherever it is needed, either way.").default(false) },
  run(args, context) {
    const path = resolve(args.cwd ?? "/", args.zip_file);
    const draft = temporaryPath(dirname(path), ".zip");
    runZip(draft, args);
    applySteps([{ op: "rename", path: draft, to: path }], context);
    return zipMembers(path).map(listedName);
  },
});
