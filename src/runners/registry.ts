// The table of runners. Each module loads on first use.
import type { RunnerDefinition } from "./declare.ts";

const loaders = new Map<string, () => Readonly<Record<string, RunnerDefinition>>>([
  ["jobs", () => ({ ...require("./jobs.ts"), ...require("./job-lists.ts") })],
  ["labels", () => require("./labels.ts")],
  ["manage", () => require("./manage.ts")],
  ["state", () => require("./state.ts")],
]);

export function findRunner(name: string): RunnerDefinition | undefined {
  const [, module = "", member = ""] = /^(\w+)\.(\w+)$/.exec(name) ?? [];
  const table = loaders.get(module)?.();
  return table && Object.hasOwn(table, member) ? table[member] : undefined;
}

export const runnerNames = (): string[] =>
  [...loaders].flatMap(([module, load]) => Object.keys(load()).map((member) => `${module}.${member}`)).sort();
