// The built-in runners with those of `_runners/` laid over them. It loads extensions, so daemons never use it.
import { existsSync } from "node:fs";
import { join } from "node:path";
import type { MasterConfig } from "../config/master.ts";
import { UnknownFunction } from "../declare/function.ts";
import { currentCopy, isModuleName, isReserved, moduleNames, pythonText } from "../modules/extensions/folder.ts";
import { Failure } from "../value/failure.ts";
import type { RunnerDefinition } from "./declare.ts";
import { hostContext } from "./host-context.ts";
import { findRunner, runnerNames } from "./registry.ts";

function load(copy: string, module: string) {
  const { loadExtension }: typeof import("../modules/extensions/load.ts") = require("../modules/extensions/load.ts");
  return loadExtension(copy, `_runners/${module}.ts`);
}

const isOpenName = (module: string): boolean => isModuleName(module) && !isReserved("runners", module);

function ownRunner(config: MasterConfig, module: string, member: string): RunnerDefinition | undefined {
  const copy = currentCopy(config);
  if (!copy || !isOpenName(module) || !existsSync(join(copy, `_runners/${module}.ts`))) return undefined;
  const found = load(copy, module).functionNamed(member);
  if (found instanceof Failure) throw found;
  return (
    found && { ...found, call: async (values, keywords, context) => found.call(values, keywords, hostContext(context)) }
  );
}

/** Throws the reason if there is no such runner. */
export function runnerNamed(config: MasterConfig, name: string): RunnerDefinition {
  const [, module = "", member = ""] = /^(\w+)\.(\w+)$/.exec(name) ?? [];
  const runner = ownRunner(config, module, member) ?? findRunner(name);
  if (runner) return runner;
  const names = allRunnerNames(config);
  const roots = isOpenName(module) ? [...config.file_roots.values()].flat() : [];
  const isServed = (file: string) => roots.some((root) => existsSync(join(root, file)));
  const [source, python] = [`_runners/${module}.ts`, `_runners/${module}.py`];
  const unknown = new UnknownFunction(name, names);
  if (isServed(source))
    throw new Failure(`${unknown.message} If ${source} has it, run: saltbox runner saltutil.sync_runners`);
  throw isServed(python) ? new Failure(pythonText(python)) : unknown;
}

export function allRunnerNames(config: MasterConfig): string[] {
  const copy = currentCopy(config);
  if (!copy) return runnerNames();
  const modules = moduleNames(copy, "runners").filter(isOpenName);
  // A file that does not load hides the built-in runners of its name.
  const broken = modules.filter((module) => load(copy, module).failure);
  const own = modules.flatMap((module) =>
    load(copy, module)
      .names("functions")
      .map((member) => `${module}.${member}`),
  );
  const builtIn = runnerNames().filter((name) => !broken.some((module) => name.startsWith(`${module}.`)));
  return [...new Set([...builtIn, ...own])].sort();
}
