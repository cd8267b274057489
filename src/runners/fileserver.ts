// What the file server offers. It reads `file_roots` as they are, so it has nothing to update, cache or lock.
import { emptyFolders, type Listing } from "../files/source.ts";
import { arg } from "../value/arg.ts";
import { dict, type Value } from "../value/value.ts";
import { defineDirectRunner, type RunnerContext } from "./declare.ts";

/** As in Salt, a name with `-` in front leaves that backend out. */
const backend = arg
  .custom("The backends. `roots` is the only one.", "roots, which is the only backend", (value) => {
    const names = arg.strings("").parts.convert(value)?.join(",").split(",");
    return names?.every((name) => /^\s*(roots|-(?!roots)\w+)\s*$/.test(name)) || undefined;
  })
  .optional();
const saltenv = arg.string("The environment.");
const remote = arg.unsupported("`roots` has no remotes.", null);

function listing({ config, log }: RunnerContext, environment: string): Listing {
  const { openFileRoots }: typeof import("../files/configured.ts") = require("../files/configured.ts");
  using files = openFileRoots(config, log);
  return files.list(environment, "");
}

const defineListing = (doc: string, view: (listing: Listing) => Value) =>
  defineDirectRunner({
    doc,
    example: "saltenv=prod",
    args: { saltenv: saltenv.default("base"), backend },
    run: async ({ saltenv }, context) => view(listing(context, saltenv)),
  });

export const file_list = defineListing("List the files that are served.", ({ files }) => [...files]);
export const dir_list = defineListing("List the folders that are served.", ({ folders }) => [...folders]);
export const symlink_list = defineListing("Show each symbolic link and its text.", ({ links }) => new Map(links));

export const empty_dir_list = defineListing("List the folders in which nothing is served.", emptyFolders);

export const envs = defineDirectRunner({
  doc: "List the environments.",
  args: { backend, sources: arg.boolean("List the backends instead, as Salt 3006 does.").default(false) },
  run: async ({ sources }, { config }) => (sources ? ["roots"] : [...config.file_roots.keys()].sort()),
});

export const update = defineDirectRunner({
  doc: "Return True. A change in `file_roots` is served at once.",
  args: { backend },
  run: async () => true,
});

export const clear_file_list_cache = defineDirectRunner({
  doc: "Return an empty mapping. Listings are never kept.",
  args: { saltenv: saltenv.optional(), backend },
  run: async () => dict({}),
});

export const clear_cache = defineDirectRunner({
  doc: "Say that there is no cache to clear.",
  args: { backend },
  run: async () => "No cache was cleared",
});

export const clear_lock = defineDirectRunner({
  doc: "Say that there is no lock to remove.",
  args: { backend, remote },
  run: async () => "No locks were removed",
});

export const lock = defineDirectRunner({
  doc: "Say that there is nothing to lock.",
  args: { backend, remote },
  run: async () => "No locks were set",
});
