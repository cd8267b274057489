// What an extension gets from "saltbox": our own declarations behind the narrow interface of saltbox.d.ts.
import type * as Public from "saltbox";
import * as v from "valibot";
import { bind } from "../../declare/bind.ts";
import type { Context } from "../../declare/context.ts";
import { callFunction, type FunctionDefinition } from "../../declare/function.ts";
import { change, type Plan, refuse, type StateDefinition, unchanged } from "../../declare/state.ts";
import { query } from "../../host/query.ts";
import { innerJob } from "../../state/run/scope.ts";
import { Arg, type ArgTable, arg } from "../../value/arg.ts";
import { Failure, Missing } from "../../value/failure.ts";
import type { Dict, Value } from "../../value/value.ts";
import { dictFrom, forExtension, synchronous, valueFrom } from "./data.ts";

/** The declarations that extensions have made, by which their exports are told from anything else. */
export const declared = {
  functions: new Map<unknown, FunctionDefinition>(),
  states: new Map<unknown, StateDefinition>(),
};

/** Extensions run with no type check, so what they hand over is checked here. */
function checked<Schema extends v.GenericSchema>(what: string, schema: Schema, given: unknown): v.InferOutput<Schema> {
  const parsed = v.safeParse(schema, given);
  if (parsed.success) return parsed.output;
  const [issue] = parsed.issues;
  const field = v.getDotPath(issue);
  throw new TypeError(`${what}${field ? `, at '${field}'` : ""}: ${issue.message}.`);
}

const content = v.union([v.string(), v.instance(Uint8Array)]);
const path = v.pipe(v.string(), v.startsWith("/", "It must be an absolute path"));
const mode = v.optional(v.number());
const argv = v.array(v.string());
const mapping = v.pipe(
  v.unknown(),
  v.transform((data) => dictFrom("'keywords'", data)),
);
const toolOptions = {
  stdin: v.optional(content),
  env: v.optional(v.record(v.string(), v.string())),
  cwd: v.optional(v.string()),
  runas: v.optional(v.string()),
  timeoutMs: v.optional(v.number()),
};
const step = v.variant("op", [
  v.strictObject({ op: v.literal("write"), path, content, mode }),
  v.strictObject({ op: v.literal("mkdir"), path, mode }),
  v.strictObject({ op: v.literal("remove"), path }),
  v.strictObject({ op: v.literal("tool"), argv, ...toolOptions }),
  v.strictObject({ op: v.literal("call"), name: v.string(), keywords: mapping }),
]);
const comments = v.strictObject({ pending: v.string(), done: v.string() });
const description = {
  doc: v.string(),
  args: v.record(
    v.string(),
    v.custom<Arg<unknown>>((field) => field instanceof Arg, "It must be made by arg"),
  ),
};

const plans = new WeakMap<object, Plan>();

/** An extension holds only a token, so the shape of a plan stays ours to change. */
function tokenFor(plan: Plan): object {
  const token = {};
  plans.set(token, plan);
  return token;
}

function argumentsFor(table: ArgTable, positional: readonly Value[], keywords: Dict): object {
  const bound = Object.entries(bind(table, positional, keywords));
  return Object.fromEntries(bound.map(([name, value]) => [name, forExtension(value as Value)]));
}

const contextFor = (context: Context): Public.Context => ({
  grains: forExtension(context.grains) as Public.Dict,
  pillar: () => forExtension(context.pillar()) as Public.Dict,
  call(name, positional = [], keywords = {}) {
    // As in Salt, a command that an extension runs has no shell unless it asks, and cannot fail the job by itself.
    const job = innerJob(context.job);
    const given = positional.map((item) => valueFrom(item));
    const returned = callFunction({ ...context, caller: "template", job }, name, given, dictFrom("Keywords", keywords));
    return forExtension(returned) as Public.Value;
  },
  log: (level, message) => context.log.log(level, String(message)),
});

function defineFunction(declaration: unknown): object {
  const schema = v.strictObject({ ...description, example: v.optional(v.string()), run: v.function() });
  const { run, ...described } = checked("defineFunction", schema, declaration);
  const token = {};
  declared.functions.set(token, {
    ...described,
    call: (positional, keywords, context) =>
      valueFrom(run(argumentsFor(described.args, positional, keywords), contextFor(context))),
  });
  return token;
}

function defineState(declaration: unknown): object {
  const methods = { observe: v.function(), plan: v.function() };
  const schema = v.strictObject({ ...description, reacts: v.optional(v.boolean()), ...methods });
  const { observe, plan, ...described } = checked("defineState", schema, declaration);
  const table = { name: arg.string("By default, the state's ID."), ...described.args };
  const token = {};
  declared.states.set(token, {
    ...described,
    args: table,
    prepare(keywords, context) {
      const args = argumentsFor(table, [], keywords);
      const { id, saltenv, triggered } = context;
      const found = synchronous(observe(args, { ...contextFor(context), id, saltenv, triggered }));
      const planned = plans.get(Object(synchronous(plan(args, found))));
      if (!planned) throw new TypeError("'plan' must return unchanged(...), refuse(...) or change(...).");
      return planned;
    },
  });
  return token;
}

const { string, strings, absolutePath, oneOf, boolean, integer, number, list, dict, value, rest, extra } = arg;

export const api = {
  arg: { string, strings, absolutePath, oneOf, boolean, integer, number, list, dict, value, rest, extra },
  defineFunction,
  defineState,
  unchanged: (comment: unknown) => tokenFor(unchanged(checked("unchanged", v.string(), comment))),
  refuse: (comment: unknown) => tokenFor(refuse(checked("refuse", v.string(), comment))),
  change: (steps: unknown, changes: unknown, words: unknown) =>
    tokenFor(
      change(
        checked("The steps", v.array(step), steps),
        dictFrom("The changes", changes),
        checked("The comments", comments, words),
      ),
    ),
  query: (words: unknown, options: unknown = {}) =>
    query(checked("query", argv, words), checked("The options", v.strictObject(toolOptions), options)),
  Failure,
  Missing,
} satisfies Record<keyof typeof Public, unknown>;
