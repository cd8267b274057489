// Questions about the paths in the state tree.
import { posix } from "node:path";
import { defineFunction } from "../../declare/function.ts";
import type { FileSource } from "../../files/source.ts";
import { arg } from "../../value/arg.ts";
import { Failure } from "../../value/failure.ts";

type PathTest = (files: FileSource, saltenv: string, path: string) => boolean;

const isFile: PathTest = (files, saltenv, path) => files.find(saltenv, [path])[0] !== undefined;
const isFolder: PathTest = (files, saltenv, path) => files.list(saltenv, path).folders.includes(path);
const exists: PathTest = (...where) => isFile(...where) || isFolder(...where);

const saltenv = arg.string("The environment.").default("base");

const existence = (what: string, example: string, test: PathTest) =>
  defineFunction({
    doc: `Whether the state tree has ${what}.`,
    example,
    args: { path: arg.string("The path from the roots, without salt://."), saltenv },
    run: (args, { files }) => test(files, args.saltenv, args.path),
  });

export const file_exists = existence("a file", "nginx/map.jinja", isFile);
export const dir_exists = existence("a folder", "nginx/files", isFolder);
export const path_exists = existence("a file or folder", "nginx/files", exists);

export const findup = defineFunction({
  doc: "Look for a name in a folder of the state tree, then in each folder above it. Return the first path found.",
  example: "nginx/sites/default map.jinja",
  args: {
    startpath: arg.string("Where to start; by default, the roots.").default(""),
    filenames: arg.strings("The name, or several to try in each folder."),
    saltenv,
  },
  run({ startpath, filenames, saltenv }, { files }) {
    const start = posix.normalize(startpath).replace(/\/$/, "");
    if (start !== "." && !exists(files, saltenv, start)) {
      throw new Failure(`The state tree has no path '${startpath}' to start from.`);
    }
    const parts = start === "." ? [] : start.split("/");
    for (let depth = parts.length; depth >= 0; depth--) {
      const candidates = filenames.map((name) => posix.join(...parts.slice(0, depth), name));
      const found = candidates.find((path) => exists(files, saltenv, path));
      if (found !== undefined) return found;
    }
    throw new Failure(`Found no ${filenames.join(" or ")} in '${start}' or above it.`);
  },
});
