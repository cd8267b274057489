// git.present: a repository of this host's own.
import { change, defineState, unchanged } from "../../declare/state.ts";
import { type ArgValues, arg } from "../../value/arg.ts";
import { dict } from "../../value/value.ts";
import { flag, output_encoding, userArgs } from "./arguments.ts";
import { Git } from "./git.ts";
import { contentsOf, isRepository, refuseOccupied, removals } from "./target.ts";

export const initArgs = {
  template: arg.absolutePath("A folder of files to start the repository with.").optional(),
  separate_git_dir: arg.absolutePath("Where to keep the history, in place of `.git`.").optional(),
  shared: arg.string("Who else may write: True, `group`, `all` or a mode such as 0660.").optional(),
};

export function initWords(args: ArgValues<typeof initArgs> & { bare: boolean }): string[] {
  // YAML drops a mode's leading zero.
  const shared = args.shared?.toLowerCase().replace(/^\d{3}$/, "0$&");
  const options = Object.entries({ template: args.template, "separate-git-dir": args.separate_git_dir, shared });
  const given = options.filter(([, value]) => value !== undefined).map(([name, value]) => `--${name}=${value}`);
  return ["init", ...(args.bare ? ["--bare"] : []), ...given];
}

export const present = defineState({
  doc: "Keep a repository in a folder, creating an empty one if there is none.",
  args: {
    name: arg.absolutePath("The repository's folder."),
    force: flag("If the folder holds files but no such repository, delete them."),
    bare: arg.boolean("Give it no work tree.").default(true),
    ...initArgs,
    ...userArgs,
    output_encoding,
  },
  observe: (args, context) => ({
    exists: isRepository(args.name, args.bare),
    contents: contentsOf(args.name),
    init: new Git(args, context).step(...initWords(args), args.name),
  }),
  plan({ name, force }, { exists, contents, init }) {
    if (exists) return unchanged(`${name} is a repository`);
    if (contents?.length && !force) return refuseOccupied(name, "force");
    return change([...removals(contents), init], dict({ new: name, "forced init": (contents && force) || undefined }), {
      pending: `A repository would be created in ${name}`,
      done: `Created a repository in ${name}`,
    });
  },
});
