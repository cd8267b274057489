// virtualenv.managed: a virtual environment, and the packages in it.

import { join } from "node:path";
import { defineState, type StateContext, unchanged } from "../../declare/state.ts";
import type { Step } from "../../declare/steps.ts";
import { entryBehind } from "../../host/entry.ts";
import { runTool } from "../../host/query.ts";
import { type ArgValues, arg } from "../../value/arg.ts";
import { type Dict, dict, itemsOf, type Value } from "../../value/value.ts";
import { installArgs as pipArgs, retired } from "../pip/arguments.ts";
import { Pip, type PipSetting } from "../pip/pip.ts";
import { packageOperand, parseRequirement } from "../pip/requirement.ts";
import { listedIn } from "../pip/requirement-files.ts";
import { installStep, survey, transcriptOf } from "../pip/wanted.ts";
import { createArgs, createCommand } from "./create.ts";

const managedArgs = {
  name: arg.absolutePath("The environment's folder."),
  ...createArgs,
  user: pipArgs.user,
  cwd: pipArgs.cwd,
  requirements: pipArgs.requirements,
  pip_pkgs: pipArgs.pkgs,
  pip_upgrade: pipArgs.upgrade,
  pip_ignore_installed: pipArgs.ignore_installed,
  pip_exists_action: pipArgs.exists_action,
  pip_no_cache_dir: pipArgs.no_cache_dir,
  pip_cache_dir: pipArgs.cache_dir,
  pip_download_cache: pipArgs.download_cache,
  index_url: pipArgs.index_url,
  extra_index_url: pipArgs.extra_index_url,
  find_links: pipArgs.find_links,
  no_index: pipArgs.no_index,
  trusted_host: pipArgs.trusted_host,
  pre_releases: pipArgs.pre_releases,
  no_deps: pipArgs.no_deps,
  no_binary: pipArgs.no_binary,
  extra_args: pipArgs.extra_args,
  proxy: pipArgs.proxy,
  env_vars: pipArgs.env_vars,
  use_vt: pipArgs.use_vt,
  pip_download: retired,
  use_wheel: retired,
  no_use_wheel: retired,
  process_dependency_links: retired,
};

/** Each of pip's arguments is here under its own name, or with `pip_` before it. */
function pipSetting(args: ArgValues<typeof managedArgs>, { saltenv }: StateContext): PipSetting {
  const renamed = Object.entries(args).map(([key, value]) => [key.replace(/^pip_/, ""), value] as const);
  return { ...Object.fromEntries(renamed.filter(([key]) => Object.hasOwn(pipArgs, key))), bin_env: args.name, saltenv };
}

/** As in Salt, a side with no packages is empty text. */
function packageChanges(before: readonly Value[], after: readonly Value[]): Dict | undefined {
  const added = after.filter((line) => !before.includes(line));
  const dropped = before.filter((line) => !after.includes(line));
  if (added.length + dropped.length === 0) return undefined;
  return dict({ new: added.length > 0 ? added : "", old: dropped.length > 0 ? dropped : "" });
}

export const managed = defineState({
  doc: "Keep a Python virtual environment, with packages in it.",
  args: managedArgs,
  observe(args, context) {
    const setting = pipSetting(args, context);
    const python = join(args.name, "bin/python");
    const runas = args.user ?? context.runas;
    const exists = entryBehind(python) !== undefined;
    const hasPackages = args.pip_pkgs.length + args.requirements.length > 0;
    for (const text of args.pip_pkgs) parseRequirement(packageOperand(text));
    if (exists && !args.clear) {
      const found = hasPackages ? survey(new Pip(setting, context), setting, context) : undefined;
      return { setting, installs: found !== undefined && (found.unmet.length > 0 || !found.areFilesMet) };
    }
    // A requirements file that is not there fails the state before anything is made.
    listedIn(args.requirements, setting, context);
    const creation: Step[] = [
      { op: "tool", argv: createCommand(args.name, args, context), runas, cwd: args.cwd },
      { op: "tool", argv: [python, "--version"], runas },
    ];
    const cleared = exists && {
      cleared_packages: new Pip(setting, context).freeze(),
      old: runTool([python, "--version"], { runas }).stdout,
    };
    return { setting, installs: hasPackages, creation, cleared };
  },
  plan({ name, user }, { setting, installs, creation = [], cleared }) {
    if (creation.length === 0 && !installs) return unchanged(`The virtual environment ${name} is as asked`);
    const freeze: Step = { op: "call", name: "pip.freeze", keywords: dict({ bin_env: name, user }) };
    const outcome = cleared ? "cleared" : creation.length > 0 ? "created" : "given its packages";
    return {
      kind: "change",
      steps: [...creation, ...(installs ? [freeze, installStep(setting), freeze] : [])],
      predicted: { result: null, comment: `${name} would be ${outcome}`, changes: dict(cleared || {}) },
      applied(results) {
        const version = creation.length > 0 ? results[1]?.answer : undefined;
        const [before, install, after] = results.slice(creation.length);
        const complaint = install && transcriptOf(install).complaint;
        const packages = packageChanges(itemsOf(before?.returned) ?? [], itemsOf(after?.returned) ?? []);
        const changes = dict({ ...cleared, new: version && (version.stdout || version.stderr), packages });
        return { result: !complaint, comment: complaint ?? `${name} was ${outcome}`, changes };
      },
    };
  },
});
