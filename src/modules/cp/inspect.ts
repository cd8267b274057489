// Functions that ask what the file server has.
import { constants } from "node:fs";
import type { Context } from "../../declare/context.ts";
import { defineFunction } from "../../declare/function.ts";
import { listSls } from "../../files/read.ts";
import type { Listing } from "../../files/source.ts";
import { entryBehind } from "../../host/entry.ts";
import { arg } from "../../value/arg.ts";
import { dict, type Value } from "../../value/value.ts";
import { environmentOf, findServed, parseAddress, saltenvArg as saltenv } from "./address.ts";
import { hashOfFile } from "./copy.ts";

const path = arg.string("A `salt://` address or an absolute path.");

export const envs = defineFunction({
  doc: "List the file environments.",
  args: {},
  run: (_, { files }) => files.environments().toSorted(),
});

const lister = (doc: string, select: (listing: Listing) => Value) =>
  defineFunction({
    doc,
    example: "prefix=nginx/",
    args: { saltenv, prefix: arg.string("What the paths must start with.").default("") },
    run(args, context: Context) {
      // As in Salt, a slash at either end of the prefix does not count.
      const prefix = args.prefix.replace(/^\/+|\/+$/g, "");
      return select(context.files.list(environmentOf(args.saltenv, context), prefix));
    },
  });

export const list_master = lister("List the served files.", ({ files }) => [...files]);
export const list_master_dirs = lister("List the served folders.", ({ folders }) => [...folders]);
export const list_master_symlinks = lister("Map each served symbolic link to its text.", ({ links }) => new Map(links));

export const list_states = defineFunction({
  doc: "List the SLS names of an environment.",
  args: { saltenv },
  run: (args, context) => listSls(context.files, environmentOf(args.saltenv, context)),
});

export const hash_file = defineFunction({
  doc: "Return the SHA-256 hash of a file, or an empty value if it does not exist.",
  example: "salt://nginx/nginx.conf",
  args: { path, saltenv },
  run(args, context) {
    const address = parseAddress(args, context);
    const isServed = address.kind === "served";
    const hsum = isServed ? findServed(address, context)?.hash : hashOfFile(address.path);
    if (hsum === undefined) return isServed ? "" : dict();
    return dict({ hsum, hash_type: "sha256" });
  },
});

export const stat_file = defineFunction({
  doc: "Return the mode of a file, or None if it does not exist.",
  example: "salt://bin/deploy.sh",
  args: { path, saltenv, octal: arg.boolean("Give the permissions as octal text, not the whole mode.").default(true) },
  run(args, context) {
    const address = parseAddress(args, context);
    const local = address.kind === "local" ? entryBehind(address.path) : undefined;
    const file = address.kind === "served" ? findServed(address, context) : local?.kind === "file" && local;
    if (!file) return null;
    return args.octal ? file.mode.toString(8).padStart(4, "0") : constants.S_IFREG | file.mode;
  },
});
