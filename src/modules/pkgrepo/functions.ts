// The functions on repositories. As in Salt, they belong to the pkg module.
import { callFunction, defineFunction } from "../../declare/function.ts";
import { applySteps } from "../../declare/steps.ts";
import { arg } from "../../value/arg.ts";
import { Failure } from "../../value/failure.ts";
import { str } from "../../value/repr.ts";
import { placeOptions, repositorySettings } from "./arguments.ts";
import { repositoriesFor } from "./repositories.ts";

const repo = arg.string("apt: the source's line, or `ppa:owner/name`. dnf: the repository's ID.");
const EXAMPLE = "'deb https://example.org/apt stable main'";

export const list_repos = defineFunction({
  doc: "Return the repositories: for apt a list of lines under each address, and for dnf the settings under each ID.",
  args: { basedir: placeOptions.basedir },
  run: (args, context) => repositoriesFor(context).list(args),
});

export const get_repo = defineFunction({
  doc: "Return a repository's settings, or an empty mapping if there is no such repository.",
  example: EXAMPLE,
  args: { repo, basedir: placeOptions.basedir },
  run: (args, context) => repositoriesFor(context).describe(args.repo, args),
});

export const mod_repo = defineFunction({
  doc: "Add a repository, or change one. Returns its settings.",
  example: `${EXAMPLE} file=/etc/apt/sources.list.d/example.list`,
  args: { repo, saltenv: arg.string("The environment of a salt:// key.").default("base"), ...repositorySettings },
  run(args, context) {
    const repositories = repositoriesFor(context);
    const { steps, after } = repositories.configure(args.repo, args);
    applySteps(steps, context);
    if (!repositories.needsRefresh) {
      const settings = new Map([...after].filter(([key]) => key !== "file"));
      return new Map([[after.get("file") ?? "", new Map([[args.repo, settings]])]]);
    }
    for (const key of args.options.keys()) context.log.warning(`apt has no use for the argument '${str(key)}'.`);
    if (args.refresh_db ?? args.refresh) callFunction(context, "pkg.refresh_db");
    return new Map([[args.repo, after]]);
  },
});

export const del_repo = defineFunction({
  doc: "Remove a repository, and its file if it has no other.",
  example: EXAMPLE,
  args: { repo, basedir: placeOptions.basedir },
  run(args, context) {
    const repositories = repositoriesFor(context);
    const steps = repositories.remove(args.repo, args);
    if (steps.length === 0)
      throw new Failure("There is no such repository. pkg.list_repos shows those that there are.");
    applySteps(steps, context);
    if (repositories.needsRefresh) callFunction(context, "pkg.refresh_db");
    return `Removed from ${steps.flatMap((step) => ("path" in step ? [step.path] : [])).join(" and ")}`;
  },
});
