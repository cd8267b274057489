// The built-in functions and states with this minion's extensions laid over them. Daemons never use it.
import { existsSync } from "node:fs";
import { join } from "node:path";
import type { MinionConfig } from "../../config/minion.ts";
import type { Registry } from "../../declare/context.ts";
import { arg } from "../../value/arg.ts";
import { Failure } from "../../value/failure.ts";
import { registry as builtIn } from "../registry.ts";
import { currentCopy, isModuleName, isReserved, type Kind, moduleNames, pythonText } from "./folder.ts";
import type { Extension } from "./load.ts";

const loader = (): typeof import("./load.ts") => require("./load.ts");

/** Both a function and a state, which fails with the reason why the real one is not there. */
function failing(failure: Failure) {
  const fail = (): never => {
    throw failure;
  };
  return { doc: failure.message, args: { kwargs: arg.extra("Any arguments.") }, call: fail, prepare: fail };
}

/** Each lookup follows the link again, so a sync takes effect at once, even in the middle of a state run. */
export function registryWithExtensions(config: MinionConfig): Registry {
  function fileOf(kind: Kind, module: string, ending: "ts" | "py") {
    const copy = currentCopy(config);
    if (!copy || !isModuleName(module) || isReserved(kind, module)) return undefined;
    const file = `_${kind}/${module}.${ending}`;
    return existsSync(join(copy, file)) ? { copy, file } : undefined;
  }

  function find<Definition>(
    kind: Kind,
    name: string,
    findIn: (extension: Extension, member: string) => Definition | Failure | undefined,
    findBuiltIn: (name: string) => Definition | undefined,
  ) {
    const [module = "", member, ...others] = name.split(".");
    if (member === undefined || others.length > 0) return findBuiltIn(name);
    const source = fileOf(kind, module, "ts");
    const own = source && findIn(loader().loadExtension(source.copy, source.file), member);
    const found = own ?? findBuiltIn(name);
    if (found) return found instanceof Failure ? failing(found) : found;
    const python = source ? undefined : fileOf(kind, module, "py");
    return python && failing(new Failure(pythonText(python.file)));
  }

  function names(kind: Kind, table: "functions" | "states", builtInNames: string[]): string[] {
    const copy = currentCopy(config);
    if (!copy) return builtInNames;
    const own = moduleNames(copy, kind)
      .filter((module) => !isReserved(kind, module))
      .flatMap((module) => {
        const members = loader().loadExtension(copy, `_${kind}/${module}.ts`).names(table);
        return members.map((member) => `${module}.${member}`);
      });
    return [...new Set([...builtInNames, ...own])].sort();
  }

  return {
    findFunction: (name) => find("modules", name, (file, member) => file.functionNamed(member), builtIn.findFunction),
    findState: (name) => find("states", name, (file, member) => file.stateNamed(member), builtIn.findState),
    hasModule: (name) => builtIn.hasModule(name) || !!(fileOf("modules", name, "ts") ?? fileOf("modules", name, "py")),
    functionNames: () => names("modules", "functions", builtIn.functionNames()),
    stateNames: () => names("states", "states", builtIn.stateNames()),
  };
}
