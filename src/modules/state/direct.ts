// The functions that run states given as arguments, or in a local file.
import { existsSync } from "node:fs";
import type { Context } from "../../declare/context.ts";
import { defineFunction } from "../../declare/function.ts";
import { readText } from "../../host/text-file.ts";
import { type Chunk, chunkFrom } from "../../state/compile/chunks.ts";
import { nowhere } from "../../state/problems.ts";
import { Runner } from "../../state/run/runner.ts";
import { stateNameOf, unknownStateText } from "../../state/signature.ts";
import { arg } from "../../value/arg.ts";
import { Failure } from "../../value/failure.ts";
import { dict, isDict, type Value } from "../../value/value.ts";
import { queue, runArgs, snapshotArgs, test } from "./args.ts";
import { loaderFor, type RunRequest, runHigh, withRun } from "./invoke.ts";

function runChunk(fun: string, chunk: Chunk, request: RunRequest, context: Context): Value {
  return withRun(fun, context, request, new Map(), (session) => {
    const { problems, context: own } = session;
    if (own.registry.findState(stateNameOf(chunk))) {
      return new Runner([{ ...chunk, saltenv: chunk.saltenv ?? own.config.saltenv }], session, request.mock).runAll();
    }
    problems.error("function", unknownStateText(chunk, own.registry, problems), nowhere);
    return null;
  });
}

export const single = defineFunction({
  doc: "Run one state, built from the arguments.",
  example: "pkg.installed name=vim",
  outputter: "highstate",
  args: {
    fun: arg.string("The state, such as pkg.installed."),
    name: arg.string("Its name and ID."),
    test,
    queue,
    ...snapshotArgs,
    kwargs: arg.extra("The state's own arguments."),
  },
  run(request, context) {
    const [state, fun] = request.fun.split(".");
    if (fun === undefined) throw new Failure(`'${request.fun}' is no state. Write module.function, as in test.nop.`);
    const low = new Map([...request.kwargs, ...dict({ state, fun, name: request.name })]);
    return runChunk("state.single", chunkFrom(low), request, context);
  },
});

export const low = defineFunction({
  doc: "Run one state, given as low data, and return its result alone.",
  example: `'{"state": "pkg", "fun": "installed", "name": "vim"}'`,
  args: { data: arg.dict("The keys state, fun and name, and the state's arguments."), queue, test, ...runArgs },
  run(request, context) {
    const chunk = chunkFrom(request.data);
    const results = runChunk("state.low", chunk, request, context);
    return (isDict(results) && results.get(chunk.tag)) || results;
  },
});

export const high = defineFunction({
  doc: "Run states given as high data.",
  example: `'{"vim": {"pkg": ["installed"]}}'`,
  args: { data: arg.dict("States by ID, as in an SLS file."), test, queue, ...runArgs },
  run: (request, context) =>
    withRun("state.high", context, request, new Map(), (session) =>
      runHigh(session, loaderFor(session).loadData(request.data), request),
    ),
});

interface Template {
  readonly text: string;
  readonly path: string;
  readonly sls?: string;
  readonly localPath?: string;
}

const runTemplate = (fun: string, template: Template, request: RunRequest, context: Context): Value =>
  withRun(fun, context, request, new Map(), (session) => {
    const source = { ...template, saltenv: session.context.config.saltenv ?? "base" };
    return runHigh(session, loaderFor(session).loadSource(source), request);
  });

export const template = defineFunction({
  doc: "Run an SLS file that is on this host.",
  example: "/root/setup.sls",
  outputter: "highstate",
  args: { tem: arg.string("The file's path; .sls is added if it is missing."), queue, test, ...runArgs },
  run(request, context) {
    const path = request.tem.endsWith(".sls") ? request.tem : `${request.tem}.sls`;
    if (!existsSync(path)) throw new Failure(`There is no file ${path} on this host.`);
    return runTemplate("state.template", { text: readText(path), path, sls: path, localPath: path }, request, context);
  },
});

export const template_str = defineFunction({
  doc: "Run an SLS file given as text. Its states run in the order of their modules and names.",
  example: "'vim: pkg.installed'",
  outputter: "highstate",
  args: { tem: arg.string("The text."), queue, test, ...runArgs },
  run: (request, context) => runTemplate("state.template_str", { text: request.tem, path: "<text>" }, request, context),
});
