// The functions that compile states and run none.
import type { Context } from "../../declare/context.ts";
import { defineFunction } from "../../declare/function.ts";
import { listSls } from "../../files/read.ts";
import { type Chunk, chunkValue, orderedChunks } from "../../state/compile/chunks.ts";
import { verify } from "../../state/compile/compile.ts";
import { type High, highValue } from "../../state/compile/high.ts";
import { matchTop, orderedEnvironments } from "../../state/compile/top.ts";
import { Session, type SessionRequest } from "../../state/session.ts";
import { dict, type Value } from "../../value/value.ts";
import { idleQueue, mods, namesArg, snapshotArgs, test } from "./args.ts";
import { compileSound, isSound, loaderFor, loadSls, oneEnvironment, withSession } from "./invoke.ts";

const slsArgs = { mods, test, queue: idleQueue, ...snapshotArgs };
const topArgs = { queue: idleQueue, test, ...snapshotArgs };

function loadVerified(session: Session, names: readonly string[]): High {
  const high = loadSls(session, names);
  verify(high, session.problems);
  return high;
}

const showSls = (request: SessionRequest & { mods: string[] }, context: Context, show: (high: High) => Value): Value =>
  withSession(context, request, oneEnvironment(context), (session) => show(loadVerified(session, request.mods)));

const showTop = (request: SessionRequest, context: Context, show: (session: Session) => Value): Value =>
  withSession(context, request, new Map(), show);

const matchesOf = ({ context, problems }: Session) => matchTop(context, problems);
const loadTop = (session: Session): High => loaderFor(session).loadNames(matchesOf(session));
const compileTop = (session: Session): Chunk[] => compileSound(session, loadTop(session)) ?? [];

export const show_sls = defineFunction({
  doc: "Show the named SLS files as high data: rendered, with their includes, but before `extend` and `exclude`.",
  example: "nginx",
  args: slsArgs,
  run: (request, context) => showSls(request, context, highValue),
});

export const show_low_sls = defineFunction({
  doc: "Show the states of the named SLS files in order. As in Salt, `extend`, `exclude` and `_in` are not applied.",
  example: "nginx",
  args: slsArgs,
  run: (request, context) => showSls(request, context, (high) => orderedChunks(high).map(chunkValue)),
});

export const sls_exists = defineFunction({
  doc: "Tell whether the named SLS files exist and render.",
  example: "nginx",
  args: slsArgs,
  run(request, context) {
    const session = new Session(context, request, oneEnvironment(context));
    loadVerified(session, request.mods);
    return isSound(session);
  },
});

export const id_exists = defineFunction({
  doc: "Tell whether the named SLS files declare all of these IDs.",
  example: "nginx-config nginx",
  args: { ids: namesArg("The IDs."), ...slsArgs },
  run: (request, context) => showSls(request, context, ({ blocks }) => request.ids.every((id) => blocks.has(id))),
});

export const show_top = defineFunction({
  doc: "Show the SLS files that the top file assigns to this minion, by environment.",
  args: topArgs,
  run: (request, context) => showTop(request, context, matchesOf),
});

export const show_highstate = defineFunction({
  doc: "Show all that the top file assigns to this minion, as high data.",
  args: topArgs,
  run: (request, context) => showTop(request, context, (session) => highValue(loadTop(session))),
});

export const show_lowstate = defineFunction({
  doc: "Show the states of a highstate, fully compiled and in order.",
  args: topArgs,
  run: (request, context) => showTop(request, context, (session) => compileTop(session).map(chunkValue)),
});

export const show_states = defineFunction({
  doc: "List the SLS files that have states in a highstate, in order.",
  args: topArgs,
  run: (request, context) =>
    showTop(request, context, (session) => [...new Set(compileTop(session).map(({ sls }) => sls ?? null))]),
});

export const show_state_usage = defineFunction({
  doc: "Show which SLS files of each environment the top file names for this minion, and which it does not.",
  args: topArgs,
  run: (request, context) =>
    showTop(request, context, (session) => {
      const matches = matchesOf(session);
      const usageOf = (saltenv: string) => {
        const all = listSls(session.context.files, saltenv);
        const named = new Set(matches.get(saltenv));
        const [used, unused] = [all.filter((sls) => named.has(sls)), all.filter((sls) => !named.has(sls))];
        return dict({ used, unused, count_all: all.length, count_used: used.length, count_unused: unused.length });
      };
      return new Map(orderedEnvironments(session.context).map((saltenv) => [saltenv, usageOf(saltenv)]));
    }),
});
