// The documentation of runners, wheel functions and execution functions, by name.
import { describe } from "../declare/describe.ts";
import { callFunction } from "../declare/function.ts";
import type { Dict } from "../value/value.ts";
import { defineDirectRunner, type RunnerContext } from "./declare.ts";
import { allRunnerNames, runnerNamed } from "./extensions.ts";
import { hostContext } from "./host-context.ts";
import { isWheel, runnerInvocation } from "./registry.ts";

/** As in Salt, a wheel function goes without its prefix. */
const docsOf = ({ config }: RunnerContext, names: readonly string[]): Dict =>
  new Map(
    names.map((name) => [name.replace(/^wheel\./, ""), describe(runnerNamed(config, name), runnerInvocation(name))]),
  );

export const runner = defineDirectRunner({
  doc: "Return the documentation of every runner, your own among them.",
  args: {},
  async run(_, context) {
    const names = allRunnerNames(context.config).filter((name) => !isWheel(name));
    return docsOf(context, names);
  },
});

export const wheel = defineDirectRunner({
  doc: "Return the documentation of every wheel function.",
  args: {},
  run: async (_, context) => docsOf(context, allRunnerNames(context.config).filter(isWheel)),
});

export const execution = defineDirectRunner({
  doc: "Return the documentation of every execution function, as the master has them. No minion is asked.",
  args: {},
  run: async (_, context) => callFunction(hostContext(context), "sys.doc", []),
});
