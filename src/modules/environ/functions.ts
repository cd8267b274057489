// Functions that read the minion's environment variables.
import { defineFunction } from "../../declare/function.ts";
import { arg } from "../../value/arg.ts";
import { dict } from "../../value/value.ts";

const key = arg.string("The variable.");
const fallback = arg.value("What to return for a variable that is not set.").default("");

const variable = (name: string): string | undefined =>
  Object.hasOwn(process.env, name) ? process.env[name] : undefined;

export const get = defineFunction({
  doc: "Return one environment variable.",
  example: "PATH",
  args: { key, default: fallback },
  run: (args) => variable(args.key) ?? args.default,
});

export const item = defineFunction({
  doc: "Return some environment variables, by name.",
  example: "'[HOME, LANG]'",
  args: { keys: arg.strings("The variables."), default: fallback },
  run: (args) => new Map(args.keys.map((name) => [name, variable(name) ?? args.default])),
});

export const items = defineFunction({
  doc: "Return all environment variables.",
  args: {},
  run: () => dict(process.env),
});

export const has_value = defineFunction({
  doc: "Return whether an environment variable is set.",
  example: "LANG C.UTF-8",
  args: { key, value: arg.string("What it must be set to.").optional() },
  run: (args) => (args.value === undefined ? variable(args.key) !== undefined : variable(args.key) === args.value),
});
