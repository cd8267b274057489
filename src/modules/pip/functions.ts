// pip's execution functions.

import { limits } from "../../config/limits.ts";
import type { Context } from "../../declare/context.ts";
import { defineFunction } from "../../declare/function.ts";
import { type Answer, query, runTool } from "../../host/query.ts";
import { arg } from "../../value/arg.ts";
import { Failure } from "../../value/failure.ts";
import { type Dict, dict } from "../../value/value.ts";
import { env_vars, type InstallArgs, installArgs, placeArgs, sessionArgs, use_vt } from "./arguments.ts";
import { Pip, type PipSetting, versionChanges } from "./pip.ts";
import { normalName, packageOperand } from "./requirement.ts";
import { withRequirementFiles } from "./requirement-files.ts";

const packageName = arg.string("The package's name.");

function installOptions(args: InstallArgs): string[] {
  const flags = {
    upgrade: args.upgrade,
    "force-reinstall": args.force_reinstall,
    "ignore-installed": args.ignore_installed,
    "no-deps": args.no_deps,
    "no-cache-dir": args.no_cache_dir,
  };
  const valued = {
    target: args.target,
    src: args.source,
    "cache-dir": args.cache_dir ?? args.download_cache,
    "exists-action": args.exists_action,
    "no-binary": args.no_binary,
    "global-option": args.global_options,
    "install-option": args.install_options,
    editable: args.editable.map(packageOperand),
  };
  return [
    ...Object.entries(flags).flatMap(([name, isOn]) => (isOn ? [`--${name}`] : [])),
    ...Object.entries(valued).flatMap(([name, values]) => [values ?? []].flat().map((value) => `--${name}=${value}`)),
    ...args.extra_args,
  ];
}

/** As in Salt, a failure of pip is a return with its status, like that of `cmd.run_all`. */
function transact(words: readonly string[], args: PipSetting, context: Context): Dict {
  const packages = (args.pkgs ?? []).map(packageOperand);
  const place = { ...args, user: args.user ?? context.runas };
  const answer = withRequirementFiles(args.requirements ?? [], place, context, (files): Answer => {
    const command = new Pip(args, context).command([...words, ...files, ...packages]);
    return query(command.argv, { ...command, timeoutMs: limits.systemChangeMsMax });
  });
  if (answer.retcode !== 0) context.job.retcode = answer.retcode;
  return dict({ ...answer });
}

export const install = defineFunction({
  doc: "Install Python packages, and return pip's `retcode`, `stdout` and `stderr`.",
  example: "'django>=4,<5' bin_env=/srv/app/venv",
  args: installArgs,
  run(args, context) {
    if (args.no_index && (args.index_url || args.extra_index_url.length > 0)) {
      throw new Failure("no_index cannot be combined with index_url or extra_index_url.");
    }
    const isIdle = args.pkgs.length + args.requirements.length + args.editable.length === 0;
    if (isIdle) return dict({ retcode: 0, stdout: "There is nothing to install." });
    return transact(["install", ...installOptions(args)], args, context);
  },
});

export const uninstall = defineFunction({
  doc: "Remove Python packages, and return pip's `retcode`, `stdout` and `stderr`.",
  example: "django bin_env=/srv/app/venv",
  args: {
    pkgs: installArgs.pkgs,
    requirements: installArgs.requirements,
    bin_env: placeArgs.bin_env,
    ...sessionArgs,
    user: placeArgs.user,
    cwd: placeArgs.cwd,
    saltenv: installArgs.saltenv,
    use_vt,
  },
  run: (args, context) => transact(["uninstall", "--yes"], args, context),
});

export const freeze = defineFunction({
  doc: "Return the installed packages as the lines of a requirements file.",
  args: { ...placeArgs, use_vt, env_vars },
  run: (args, context) => new Pip(args, context).freeze(),
});

export const list = defineFunction({
  doc: "Return the version of each installed package.",
  example: "django",
  args: { prefix: arg.string("Only names that start with this.").default(""), ...placeArgs, env_vars },
  run(args, context) {
    const fitting = [...new Pip(args, context).installed()].filter(([key]) => key.startsWith(normalName(args.prefix)));
    return new Map(fitting.map(([, { name, version }]) => [name, version]));
  },
});

export const version = defineFunction({
  doc: "Return pip's own version.",
  args: { bin_env: placeArgs.bin_env, cwd: placeArgs.cwd, user: placeArgs.user },
  run: (args, context) => /^pip (\S+)/.exec(new Pip(args, context).ask(["--version"]))?.[1] ?? null,
});

export const is_installed = defineFunction({
  doc: "Return whether a package is installed.",
  example: "django",
  args: { pkgname: packageName, ...placeArgs },
  run: (args, context) => new Pip(args, context).installed().has(normalName(args.pkgname)),
});

export const list_upgrades = defineFunction({
  doc: "Return the newest version of each package that is out of date.",
  args: placeArgs,
  run: (args, context) => new Map(new Pip(args, context).upgrades()),
});

export const upgrade_available = defineFunction({
  doc: "Return whether a package has a newer version.",
  example: "django",
  args: { pkg: packageName, ...placeArgs },
  run: (args, context) => [...new Pip(args, context).upgrades().keys()].map(normalName).includes(normalName(args.pkg)),
});

export const upgrade = defineFunction({
  doc: "Upgrade every package that is out of date, and return the `changes`.",
  args: { ...placeArgs, use_vt },
  run(args, context) {
    const pip = new Pip(args, context);
    const before = pip.installed();
    const names = [...pip.upgrades().keys()];
    const command = pip.command(["install", "--upgrade", ...names]);
    const comment = names.length > 0 ? runTool(command.argv, command).stderr : "";
    return dict({ changes: versionChanges(before, pip.installed()), result: true, comment });
  },
});

export const list_all_versions = defineFunction({
  doc: "Return the versions of a package that the index has, oldest first. It needs pip 21.2.",
  example: "django",
  args: {
    pkg: packageName,
    bin_env: placeArgs.bin_env,
    include_alpha: arg.boolean("Include alpha versions.").default(false),
    include_beta: arg.boolean("Include beta versions.").default(false),
    include_rc: arg.boolean("Include release candidates.").default(false),
    user: placeArgs.user,
    cwd: placeArgs.cwd,
    index_url: installArgs.index_url,
    extra_index_url: installArgs.extra_index_url,
  },
  run(args, context) {
    const included: Record<string, boolean> = { a: args.include_alpha, b: args.include_beta, rc: args.include_rc };
    const versions = new Pip({ ...args, pre_releases: true }, context).versionsOf(args.pkg);
    return versions?.filter((text) => included[/\d(a|b|rc)\d/.exec(text)?.[1] ?? ""] ?? true).reverse() ?? null;
  },
});
