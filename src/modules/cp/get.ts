// Functions that copy a source to a place that the caller names, or return its text.
import { mkdirSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import type { Context } from "../../declare/context.ts";
import { defineFunction } from "../../declare/function.ts";
import { publicUrl } from "../../host/http.ts";
import { readText } from "../../host/text-file.ts";
import { type ArgValues, arg } from "../../value/arg.ts";
import { Failure } from "../../value/failure.ts";
import { renderText } from "../file/template.ts";
import {
  type Address,
  cachePathOf,
  environmentOf,
  fileNameOf,
  findServed,
  parseAddress,
  parseServed,
  saltenvArg as saltenv,
  servedArg,
  sourceArg,
} from "./address.ts";
import {
  cacheAddress,
  destinationOf,
  isFolder,
  readablePath,
  refreshCopies,
  servedBelow,
  writeCached,
  writeDestination,
} from "./copy.ts";

const makedirs = arg.boolean("Make the folders that `dest` needs.").default(false);
const nameTemplateArgs = {
  template: arg.string("An engine, such as jinja, to render `path` and `dest` themselves with.").optional(),
  gzip: arg.unsupported("Served files travel as they are.", null),
};
const namingArgs = { path: servedArg, dest: arg.string("Where to put the copy."), saltenv };

function renderNames(args: ArgValues<typeof namingArgs & typeof nameTemplateArgs>, context: Context) {
  const { template: engine } = args;
  const render = (text: string, label: string) =>
    engine ? renderText(context, text, label, environmentOf(args.saltenv, context), { engine }) : text;
  return {
    address: parseServed({ ...args, path: render(args.path, "path") }, context),
    dest: render(args.dest, "dest"),
  };
}

/** The path of the copy; undefined if there is no such file, and false if there is no folder for it. */
function copyServed(
  address: Address,
  dest: string,
  makesFolders: boolean,
  context: Context,
): string | false | undefined {
  if (dest === "") return cacheAddress(address, context);
  const entry = findServed(address, context);
  if (!entry) return undefined;
  const path = destinationOf(dest, entry.path);
  if (!makesFolders && !isFolder(dirname(path))) return false;
  return refreshCopies(address.saltenv, [{ entry, path }], context, (to, content) =>
    writeDestination(to, content, true),
  )[0];
}

export const get_file = defineFunction({
  doc: "Copy a served file. Return its path, empty text if there is no such file, or False if there is no folder for it.",
  example: "salt://nginx/nginx.conf /tmp/nginx.conf",
  args: { ...namingArgs, makedirs, ...nameTemplateArgs },
  run(args, context) {
    const { address, dest } = renderNames(args, context);
    return copyServed(address, dest, args.makedirs, context) ?? "";
  },
});

export const get_dir = defineFunction({
  doc: "Copy a served folder into `dest`, and return the paths of its files and empty folders.",
  example: "salt://nginx/sites /etc/nginx",
  args: { ...namingArgs, ...nameTemplateArgs },
  run(args, context) {
    const { address, dest } = renderNames(args, context);
    if (dest === "") throw new Failure("'dest' is empty. Name the folder to copy into.");
    const { folder, files, emptyFolders } = servedBelow(address, context);
    const placeOf = (path: string) => join(dest, relative(`/${dirname(folder)}`, `/${path}`));
    const copies = context.files
      .find(address.saltenv, files)
      .filter((entry) => entry !== undefined)
      .map((entry) => ({ entry, path: placeOf(entry.path) }));
    const written = refreshCopies(address.saltenv, copies, context, (path, content) =>
      writeDestination(path, content, true),
    );
    const made = emptyFolders.map(placeOf);
    for (const path of made) mkdirSync(path, { recursive: true });
    return [...written, ...made].sort();
  },
});

const textAt = (localPath: string, { path }: Address): string => readText(localPath, publicUrl(path));

export const get_template = defineFunction({
  doc: "Render a source into `dest`, and return its path. Return empty text if the source or the folder is missing.",
  example: "salt://motd.jinja /etc/motd",
  args: {
    path: sourceArg,
    dest: arg.string("Where to put the result; if empty, in the cache.").default(""),
    template: arg.string("The template engine.").default("jinja"),
    saltenv,
    makedirs,
    variables: arg.extra("Further variables for the template."),
  },
  run({ dest, template: engine, variables, ...args }, context) {
    const address = parseAddress(args, context);
    const localPath = readablePath(address, context);
    if (localPath === undefined) return "";
    const label = publicUrl(address.path);
    const text = renderText(context, textAt(localPath, address), label, address.saltenv, { engine, variables });
    if (dest !== "") return writeDestination(dest, text, args.makedirs) ? dest : "";
    const cached = cachePathOf({ ...address, kind: "web", path: `rendered://${address.saltenv}/${label}` }, context);
    writeCached(cached, text, context);
    return cached;
  },
});

export const get_url = defineFunction({
  doc: "Copy a source to `dest` or into the cache, and return its path. With `dest=None`, return its text.",
  example: "https://example.com/install.sh /tmp/install.sh",
  args: {
    path: sourceArg,
    dest: arg
      .custom("Where to put the copy.", "a path or None", (value) =>
        typeof value === "string" || value === null ? value : undefined,
      )
      .default(""),
    saltenv,
    makedirs,
    source_hash: arg
      .string("The hash that a download must have. A cached copy that has it is used as it is.")
      .optional(),
  },
  run({ dest, ...args }, context) {
    const address = parseAddress(args, context);
    if (dest === null) {
      const localPath = readablePath(address, context, args);
      return localPath === undefined ? false : textAt(localPath, address);
    }
    if (address.kind === "served") return copyServed(address, dest, args.makedirs, context) ?? false;
    // As in Salt, a local file stays where it is.
    const cached = cacheAddress(address, context, args);
    if (cached === undefined || dest === "" || address.kind === "local") return cached ?? false;
    const path = destinationOf(dest, fileNameOf(address));
    return writeDestination(path, { copyOf: cached }, args.makedirs) ? path : "";
  },
});

export const get_file_str = defineFunction({
  doc: "Return the text of a source, or False if it does not exist.",
  example: "salt://motd",
  args: { path: sourceArg, saltenv },
  run(args, context) {
    const address = parseAddress(args, context);
    const localPath = readablePath(address, context);
    return localPath === undefined ? false : textAt(localPath, address);
  },
});
