// The functions that run states from the file server.
import type { Context } from "../../declare/context.ts";
import { defineFunction } from "../../declare/function.ts";
import { tagOf } from "../../formats/state-tag.ts";
import { topPath } from "../../state/compile/top.ts";
import { nowhere } from "../../state/problems.ts";
import { Runner } from "../../state/run/runner.ts";
import { arg } from "../../value/arg.ts";
import { type Dict, dict, type Value } from "../../value/value.ts";
import { deliverTo } from "../extensions/deliver.ts";
import { KINDS, type Kind } from "../extensions/folder.ts";
import * as args from "./args.ts";
import {
  compileSound,
  isSound,
  loaderFor,
  loadSls,
  matchWithExtensions,
  oneEnvironment,
  type RunRequest,
  refuseDisabled,
  runHigh,
  withRun,
} from "./invoke.ts";

const { mods, queue, exclude, terse, stateEvents: state_events, runArgs } = args;

const whitelist = args.namesArg("Run only these of the SLS files that the top file assigns.").optional();
const sync_mods = arg
  .custom("The kinds of extension to deliver first.", `True, all, or some of ${KINDS.join(", ")}`, kindsOf)
  .default(false);

function kindsOf(value: Value): readonly Kind[] | undefined {
  if (typeof value === "boolean") return value ? KINDS : [];
  const names = args.namesOf(value);
  if (names?.includes("all")) return KINDS;
  const kinds = KINDS.filter((kind) => names?.includes(kind));
  return kinds.length === names?.length ? kinds : undefined;
}

interface SlsRequest extends RunRequest {
  readonly sync_mods: readonly Kind[];
}

function runSls(fun: string, names: readonly string[], request: SlsRequest, context: Context): Value {
  return withRun(fun, context, request, oneEnvironment(context), (session) => {
    refuseDisabled(session, names);
    if (request.sync_mods.length > 0) deliverTo(session, [], request.sync_mods);
    return isSound(session) ? runHigh(session, loadSls(session, names), request) : null;
  });
}

interface TopRequest extends RunRequest {
  readonly whitelist?: readonly string[] | undefined;
  readonly topfn?: string;
}

function runTop(fun: string, request: TopRequest, context: Context): Value {
  const { whitelist, topfn } = request;
  return withRun(fun, context, request, dict({ state_top: topfn }), (session) => {
    if (topfn === undefined) refuseDisabled(session, ["highstate"]);
    if (!isSound(session)) return null;
    const { config } = session.context;
    const matches = matchWithExtensions(session);
    if (matches.size === 0) return noStates(`No ${topPath(config)} in file_roots assigns an SLS to '${config.id}'.`);
    for (const [saltenv, names] of matches) {
      matches.set(saltenv, whitelist ? names.filter((name) => whitelist.includes(name)) : names);
    }
    const high = loaderFor(session).loadNames(matches);
    if (high.blocks.size + high.extensions.length > 0) return runHigh(session, high, request);
    return noStates(`The SLS files that are assigned to '${config.id}' hold no states.`);
  });
}

/** The failed result that Salt makes up for a highstate with nothing in it. */
function noStates(comment: string): Dict {
  const result = dict({ result: false, comment, name: "No States", changes: new Map(), __run_num__: 0 });
  return new Map([[tagOf("no", "states", "states", "None"), result]]);
}

const applyArgs = {
  mods: args.namesArg("The SLS files, by name or glob; by default, those that the top file assigns.").default([]),
  test: args.test,
  exclude,
  queue,
  state_events,
  terse,
  whitelist,
  sync_mods,
  ...runArgs,
};

const runAny = (
  fun: string,
  request: TopRequest & SlsRequest & { readonly mods: readonly string[] },
  context: Context,
): Value => (request.mods.length > 0 ? runSls(fun, request.mods, request, context) : runTop(fun, request, context));

export const apply = defineFunction({
  doc: "Apply the named SLS files or, with none, all that the top file assigns to this minion.",
  example: "nginx,users test=True",
  outputter: "highstate",
  args: applyArgs,
  run: (request, context) => runAny("state.apply", request, context),
});

export const test = defineFunction({
  doc: "Report what `state.apply` would change, and change nothing.",
  example: "nginx",
  outputter: "highstate",
  args: { ...applyArgs, test: arg.unsupported("state.test is always a dry run.", true) },
  run: (request, context) => runAny("state.test", { ...request, test: true }, context),
});

export const highstate = defineFunction({
  doc: "Apply all the SLS files that the top file assigns to this minion.",
  example: "test=True",
  outputter: "highstate",
  args: { test: args.test, queue, state_events, exclude, terse, whitelist, ...runArgs },
  run: (request, context) => runTop("state.highstate", request, context),
});

export const top = defineFunction({
  doc: "Apply what another top file assigns to this minion.",
  example: "canary-top.sls",
  outputter: "highstate",
  args: { topfn: arg.string("The top file's path in file_roots."), test: args.test, queue, exclude, ...runArgs },
  run: (request, context) => runTop("state.top", request, context),
});

export const sls = defineFunction({
  doc: "Apply the named SLS files.",
  example: "nginx,users",
  outputter: "highstate",
  args: { mods, test: args.test, exclude, queue, sync_mods, state_events, terse, ...runArgs },
  run: (request, context) => runSls("state.sls", request.mods, request, context),
});

export const sls_id = defineFunction({
  doc: "Apply one ID from the named SLS files, and the states that it depends on.",
  example: "nginx-config nginx",
  outputter: "highstate",
  args: { id_: arg.string("The ID."), mods, test: args.test, queue, state_events, ...runArgs },
  run: (request, context) =>
    withRun("state.sls_id", context, request, oneEnvironment(context), (session) => {
      const { id_: id, mods: names } = request;
      const chunks = compileSound(session, loadSls(session, names));
      if (!chunks) return null;
      const wanted = chunks.filter((chunk) => chunk.id === id);
      if (wanted.length > 0) return new Runner(chunks, session, request.mock).runOnly(wanted);
      const hint = session.problems.suggest(id, () => chunks.map((chunk) => chunk.id));
      session.problems.error("structure", `There is no ID '${id}' in ${names.join(", ")}.${hint}`, nowhere);
      return null;
    }),
});
