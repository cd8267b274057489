// The table of built-in runners and wheel functions. Each module loads on first use.
import type { RunnerDefinition } from "./declare.ts";

const loaders = new Map<string, () => Readonly<Record<string, RunnerDefinition>>>([
  ["cache", () => require("./cache.ts")],
  ["config", () => require("./config.ts")],
  ["doc", () => require("./doc.ts")],
  ["error", () => require("./error.ts")],
  ["event", () => require("./event.ts")],
  ["fileserver", () => require("./fileserver.ts")],
  ["jobs", () => ({ ...require("./jobs.ts"), ...require("./job-lists.ts") })],
  ["labels", () => require("./labels.ts")],
  ["manage", () => require("./manage.ts")],
  ["migrate", () => require("./migrate.ts")],
  ["mine", () => require("./mine.ts")],
  ["pillar", () => require("./pillar.ts")],
  ["salt", () => require("./salt.ts")],
  ["saltutil", () => require("./saltutil.ts")],
  ["schedule", () => require("./schedule.ts")],
  ["state", () => ({ ...require("./state.ts"), ...require("./orchestrate.ts") })],
  ["test", () => require("./test.ts")],
  ["wheel.config", () => require("./wheel/config.ts")],
  ["wheel.key", () => ({ ...require("./wheel/key.ts"), ...require("./wheel/key-making.ts") })],
  ["wheel.minions", () => require("./wheel/minions.ts")],
]);

export const isWheel = (name: string): boolean => name.startsWith("wheel.");

export const runnerInvocation = (name: string): string => `saltbox runner ${name}`;

/** A job's `fun`. The name of a wheel function already starts with `wheel.`. */
export const jobFunOf = (name: string): string => (isWheel(name) ? name : `runner.${name}`);

export function findRunner(name: string): RunnerDefinition | undefined {
  const [, module = "", member = ""] = /^((?:wheel\.)?\w+)\.(\w+)$/.exec(name) ?? [];
  const table = loaders.get(module)?.();
  return table && Object.hasOwn(table, member) ? table[member] : undefined;
}

export const runnerNames = (): string[] =>
  [...loaders].flatMap(([module, load]) => Object.keys(load()).map((member) => `${module}.${member}`)).sort();
