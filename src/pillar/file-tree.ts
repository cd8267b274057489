// The `file_tree` source: the folders `nodegroups/NAME` and `hosts/ID` become mappings, and their files values.
import { isUtf8 } from "node:buffer";
import { statSync } from "node:fs";
import { isAbsolute, join } from "node:path";
import { limits } from "../config/limits.ts";
import { RootsSource } from "../files/roots.ts";
import type { FileEntry } from "../files/source.ts";
import { fnmatch } from "../formats/fnmatch.ts";
import { decodeText } from "../host/text-file.ts";
import { renderData } from "../render/pipeline.ts";
import { compileTarget } from "../target/index.ts";
import { type ArgValues, arg } from "../value/arg.ts";
import { updateDeep } from "../value/merge.ts";
import { str } from "../value/repr.ts";
import { type Dict, isDict, itemsOf, type Value } from "../value/value.ts";
import { PillarFailure } from "./problems.ts";
import type { Scope } from "./scope.ts";

export const fileTreeArgs = {
  root_dir: arg.string("Holds `hosts` and `nodegroups`. A relative path starts at each root of the pillarenv."),
  follow_dir_links: arg.boolean("Read folders that are symbolic links.").default(false),
  debug: arg.boolean("Log each folder that is read.").default(false),
  keep_newline: arg
    .custom("Keep the last newline of all files, or of those that fit a glob.", "True, False or a list", (value) =>
      typeof value === "boolean" ? (value ? ["*"] : []) : itemsOf(value)?.map(str),
    )
    .default(false),
  render_default: arg.string("The pipeline for templates with no #! line.").optional(),
  renderer_blacklist: arg.unsupported("No renderer of saltbox runs Python.", null),
  renderer_whitelist: arg.unsupported("No renderer of saltbox runs Python.", null),
  template: arg.boolean("Render each file.").default(false),
};

type Args = ArgValues<typeof fileTreeArgs>;

const TREE = "tree";
const NEWLINE = 0x0a;

export function readFileTree(args: Args, scope: Scope): Dict {
  const { id, nodegroups } = scope.config;
  const data: Dict = new Map();
  for (const root of rootsOf(args.root_dir, scope)) {
    using files = new RootsSource(
      new Map([[TREE, [root]]]),
      { globs: [], regexes: [] },
      { links: { mode: args.follow_dir_links ? "follow" : "keep", outside: ["/"] } },
    );
    for (const name of [...nodegroups.keys()].map(str).sort()) {
      if (!isFolder(join(root, "nodegroups", name))) continue;
      const isMember = compileTarget(name, "nodegroup", { nodegroups })(scope.subject);
      if (isMember) updateDeep(data, readFolder(files, `nodegroups/${name}/`, args, scope));
    }
    if (!id.includes("/")) updateDeep(data, readFolder(files, `hosts/${id}/`, args, scope));
  }
  return data;
}

const isFolder = (path: string): boolean => statSync(path, { throwIfNoEntry: false })?.isDirectory() ?? false;

function rootsOf(rootDir: string, { config }: Scope): string[] {
  if (isAbsolute(rootDir)) {
    if (isFolder(rootDir)) return [rootDir];
    throw new PillarFailure(`its root_dir ${rootDir} is not a folder.`);
  }
  if (!config.pillarenv) throw new PillarFailure("its root_dir is relative, which needs a pillarenv.");
  return (config.pillar_roots.get(config.pillarenv) ?? []).map((root) => join(root, rootDir)).filter(isFolder);
}

function readFolder(files: RootsSource, prefix: string, args: Args, scope: Scope): Dict {
  if (args.debug) scope.log.debug(`file_tree: reading ${prefix}`);
  const listing = files.list(TREE, prefix);
  const data: Dict = new Map();
  const place = (path: string, value: Value) => {
    const keys = path.slice(prefix.length).split("/");
    const name = keys.pop() ?? "";
    const parent = keys.reduce<Value | undefined>((node, key) => (isDict(node) ? node.get(key) : undefined), data);
    if (isDict(parent)) parent.set(name, value);
  };
  for (const folder of listing.folders) place(folder, new Map());
  for (const entry of files.find(TREE, listing.files)) {
    if (entry) place(entry.path, readValue(files, entry, entry.path.slice(prefix.length), args, scope));
  }
  return data;
}

function readValue(files: RootsSource, entry: FileEntry, name: string, args: Args, { host, config }: Scope): Value {
  if (entry.size > limits.sourceBytesMax) {
    throw new PillarFailure(`${entry.path} has ${entry.size} bytes; the limit is ${limits.sourceBytesMax}.`);
  }
  const { bytes: whole, localPath } = files.read(TREE, entry);
  // Salt gives a file at the top of the folder the name `./NAME`.
  const keepsNewline = args.keep_newline.some((glob) => fnmatch(name, glob) || fnmatch(`./${name}`, glob));
  const bytes = whole.at(-1) === NEWLINE && !keepsNewline ? whole.subarray(0, -1) : whole;
  if (!args.template) return isUtf8(bytes) ? Buffer.from(bytes).toString() : bytes;
  const source = {
    text: decodeText(bytes, entry.path),
    path: entry.path,
    localPath,
    saltenv: config.pillarenv ?? "base",
  };
  return renderData(host, source, { pipeline: args.render_default }).value;
}
