// Functions that keep copies of sources in the minion's cache folder.
import { defineFunction } from "../../declare/function.ts";
import { pathFilter } from "../../files/path-filter.ts";
import { entryBehind } from "../../host/entry.ts";
import { arg } from "../../value/arg.ts";
import {
  cachePathOf,
  environmentOf,
  parseAddress,
  parseServed,
  saltenvArg as saltenv,
  servedArg,
  sourceArg,
} from "./address.ts";
import { cacheAddress, cacheServed, makeCacheFolder, servedBelow } from "./copy.ts";

export const cache_file = defineFunction({
  doc: "Cache a source, and return the path of the copy, or False if there is no such served file.",
  example: "salt://nginx/nginx.conf",
  args: {
    path: sourceArg,
    saltenv,
    source_hash: arg
      .string("The hash that a download must have. A cached copy that has it is used as it is.")
      .optional(),
    verify_ssl: arg.boolean("Check the server's certificate; by default, as the setting of this name says.").optional(),
    use_etag: arg.unsupported("Give source_hash to avoid a second download."),
  },
  run: (args, context) => cacheAddress(parseAddress(args, context), context, args) ?? false,
});

export const cache_files = defineFunction({
  doc: "Cache several sources, and return for each what `cp.cache_file` does.",
  example: "salt://a.conf,salt://b.conf",
  args: { paths: arg.strings("The sources, as a list or joined by commas."), saltenv },
  run({ paths, saltenv }, context) {
    const sources = paths.length === 1 ? paths.flatMap((joined) => joined.split(",")) : paths;
    const addresses = sources.map((path) => parseAddress({ path, saltenv }, context));
    const served = addresses.filter(({ kind }) => kind === "served");
    // One batch an environment spares each file its own round trips.
    for (const [name, group] of Map.groupBy(served, (address) => address.saltenv)) {
      cacheServed(
        name,
        group.map(({ path }) => path),
        context,
      );
    }
    return addresses.map((address) => cacheAddress(address, context) ?? false);
  },
});

export const cache_dir = defineFunction({
  doc: "Cache every file below a served folder, and return the paths of the copies.",
  example: "salt://nginx/sites",
  args: {
    path: servedArg,
    saltenv,
    include_empty: arg.boolean("Make the empty folders too.").default(false),
    include_pat: arg.strings("Only paths that fit one of these globs, or `E@` regular expressions.").default([]),
    exclude_pat: arg.strings("No paths that fit one of these.").default([]),
  },
  run(args, context) {
    const address = parseServed(args, context);
    const { files, emptyFolders } = servedBelow(address, context);
    const copies = cacheServed(address.saltenv, files.filter(pathFilter(args.include_pat, args.exclude_pat)), context);
    const folders = args.include_empty ? emptyFolders.map((path) => cachePathOf({ ...address, path }, context)) : [];
    for (const folder of folders) makeCacheFolder(folder, context);
    return [...copies, ...folders];
  },
});

export const cache_master = defineFunction({
  doc: "Cache every file of an environment, and return the paths of the copies.",
  args: { saltenv },
  run(args, context) {
    const name = environmentOf(args.saltenv, context);
    return cacheServed(name, context.files.list(name, "").files, context);
  },
});

export const cache_dest = defineFunction({
  doc: "Return the path at which a source would be cached.",
  example: "salt://nginx/nginx.conf",
  args: { url: sourceArg, saltenv },
  run: ({ url, saltenv }, context) => cachePathOf(parseAddress({ path: url, saltenv }, context), context),
});

export const is_cached = defineFunction({
  doc: "Return the path of a source's cached copy, or empty text if it has none.",
  example: "salt://nginx/nginx.conf",
  args: { path: arg.string("An address, or the path of a served file."), saltenv },
  run({ path, saltenv }, context) {
    const address = parseAddress({ path: path.includes("://") ? path : `salt://${path}`, saltenv }, context);
    const copy = cachePathOf(address, context);
    return address.kind !== "local" && entryBehind(copy) ? copy : "";
  },
});
