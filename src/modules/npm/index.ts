// Node.js packages.

import { join } from "node:path";
import { defineFunction } from "../../declare/function.ts";
import type { Module } from "../../declare/module.ts";
import { change, defineState, unchanged } from "../../declare/state.ts";
import { redactCredentials } from "../../formats/url-credentials.ts";
import { entryBehind } from "../../host/entry.ts";
import { arg } from "../../value/arg.ts";
import { Missing } from "../../value/failure.ts";
import { dict, isTruthy, type Value } from "../../value/value.ts";
import { commandArgs } from "../cmd/arguments.ts";
import { textOrOff } from "../file/arguments.ts";
import { fieldOf, Npm, packageOperand } from "./npm.ts";

const { env } = commandArgs;
const pkg = arg.string("A package, such as `pm2` or `pm2@^5`, or an archive, a folder or an address.");
const pkgs = arg.strings("Several packages.").default([]);
const dir = arg.absolutePath("The project's folder. Without it, packages are global.").optional();
const user = textOrOff("The user to run npm as.");
const registry = textOrOff("The registry's address.");
const silent = arg.boolean("Have npm print only errors.").default(true);

const installWords = (isSilent: boolean): string[] => ["install", ...(isSilent ? ["--loglevel=error"] : [])];

const functions = {
  install: defineFunction({
    doc: "Install packages, or with none those that a project depends on, and return npm's report.",
    example: "pm2@5",
    args: {
      pkg: pkg.optional(),
      pkgs,
      dir,
      runas: user,
      registry,
      env,
      dry_run: arg.boolean("Only report what would be done.").default(false),
      silent,
    },
    run: (args, context) =>
      new Npm(args, context).run(
        [...installWords(args.silent), ...(args.dry_run ? ["--dry-run"] : [])],
        args.pkg ? [args.pkg] : args.pkgs,
      ),
  }),
  uninstall: defineFunction({
    doc: "Remove a package.",
    example: "pm2",
    args: { pkg, dir, runas: user, env },
    run(args, context) {
      new Npm(args, context).run(["uninstall"], [args.pkg]);
      return true;
    },
  }),
  list: defineFunction({
    doc: "Return the installed packages, each with its `version`.",
    args: {
      pkg: pkg.optional(),
      dir,
      runas: user,
      env,
      depth: arg.integer("Levels of dependencies to show.", 0).optional(),
    },
    run: (args, context) =>
      new Npm(args, context).list(
        args.depth === undefined ? [] : [`--depth=${args.depth}`],
        args.pkg ? [args.pkg] : [],
      ),
  }),
};

const installed = defineState({
  doc: "Keep Node.js packages installed.",
  args: {
    name: pkg,
    pkgs,
    dir,
    user,
    force_reinstall: arg.boolean("Install them even if they are there.").default(false),
    registry,
    env,
  },
  observe(args, context) {
    const wanted = (args.pkgs.length > 0 ? args.pkgs : [args.name]).map(packageOperand);
    const npm = new Npm({ ...args, runas: args.user }, context);
    const present = npm.list(["--depth=0"]);
    const unmet = wanted.filter((spec) => args.force_reinstall || !npm.isMet(spec, present));
    return { unmet: unmet.map(redactCredentials), install: npm.step(installWords(true), unmet) };
  },
  plan(_args, { unmet, install }) {
    if (unmet.length === 0) return unchanged("All the packages are installed");
    return change([install], dict({ old: [], new: unmet }), {
      pending: `npm would install ${unmet.join(", ")}`,
      done: `Installed ${unmet.join(", ")}`,
    });
  },
});

const removed = defineState({
  doc: "Keep a Node.js package uninstalled.",
  args: { name: arg.string("The package's name."), dir, user },
  observe(args, context) {
    const npm = new Npm({ dir: args.dir, runas: args.user }, context);
    const isInstalled = fieldOf(npm.list(["--depth=0"]).get(args.name), "version") !== undefined;
    return isInstalled ? npm.step(["uninstall"], [args.name]) : undefined;
  },
  plan({ name }, uninstall) {
    if (!uninstall) return unchanged(`${name} is not installed`);
    return change([uninstall], new Map([[name, "Removed"]]), {
      pending: `npm would remove ${name}`,
      done: `Removed ${name}`,
    });
  },
});

const hasWork = (report: Value): boolean =>
  ["added", "removed", "changed", "updated"].some((key) => isTruthy(fieldOf(report, key)));

const bootstrap = defineState({
  doc: "Keep installed the packages that a project's package.json asks for.",
  args: { name: arg.absolutePath("The project's folder."), user, silent },
  observe(args, context) {
    if (!entryBehind(join(args.name, "package.json"))) throw new Missing(`${args.name} has no package.json.`);
    const npm = new Npm({ dir: args.name, runas: args.user }, context);
    const isBehind = hasWork(npm.run(["install", "--dry-run", "--ignore-scripts"]));
    return isBehind ? npm.step(installWords(args.silent)) : undefined;
  },
  plan({ name }, install) {
    if (!install) return unchanged(`${name} has its packages`);
    return change([install], new Map([[name, "Bootstrapped"]]), {
      pending: `npm would install the packages of ${name}`,
      done: `Installed the packages of ${name}`,
    });
  },
});

export default { functions, states: { bootstrap, installed, removed } } satisfies Module;
