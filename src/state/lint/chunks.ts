// Finds in compiled states what would otherwise show only when they run.
import type { Context } from "../../declare/context.ts";
import type { StateDefinition } from "../../declare/state.ts";
import { ArgumentFailure } from "../../value/failure.ts";
import { str } from "../../value/repr.ts";
import { asDict, itemsOf } from "../../value/value.ts";
import type { Chunk } from "../compile/chunks.ts";
import { type Dangling, Graph } from "../graph.ts";
import type { Problems } from "../problems.ts";
import { cannotListenText, findListeners } from "../run/listen.ts";
import { readOptions, readRetry } from "../run/options.ts";
import { parseSlot } from "../run/slots.ts";
import {
  placeOfComplaint,
  splitArguments,
  stateNameOf,
  strayArguments,
  strayArgumentText,
  unknownStateText,
} from "../signature.ts";
import { Walk } from "../walk.ts";
import type { Lacks } from "./lacks.ts";

export function checkRequisites(chunks: readonly Chunk[], { registry }: Context, problems: Problems): void {
  const graph = new Graph(chunks);
  const report = (chunk: Chunk, dangling: Dangling) =>
    problems.error("requisite", graph.danglingText(dangling, problems), () => chunk.locate(dangling.kind));
  const walk = new Walk(graph, {
    ready: () => undefined,
    dangling({ chunk }, entries) {
      for (const dangling of entries) report(chunk, dangling);
    },
    cyclic: ({ chunk }, message) => problems.error("requisite", message, () => chunk.locate()),
    isStopped: () => false,
  });
  for (const chunk of chunks) walk.reach(chunk);
  const { listeners, dangling } = findListeners(graph, () => true);
  for (const { holder, ...entry } of dangling) report(holder, entry);
  for (const chunk of listeners) {
    const definition = registry.findState(stateNameOf(chunk));
    if (definition && !definition.reacts) problems.error("requisite", cannotListenText(chunk), () => chunk.locate());
  }
}

export function checkCall(chunk: Chunk, { registry }: Context, lacks: Lacks, problems: Problems): void {
  const definition = registry.findState(stateNameOf(chunk));
  if (!definition) {
    lacks.states.add(stateNameOf(chunk));
    problems.error("function", unknownStateText(chunk, registry, problems), () => chunk.locate());
    return;
  }
  for (const key of strayArguments(chunk, definition)) {
    lacks.arguments.add(`${stateNameOf(chunk)}: ${str(key)}`);
    problems.warning("argument", strayArgumentText(chunk, definition, key, problems), () => chunk.locate(key));
  }
  checkValues(chunk, definition, lacks, problems);
  for (const name of functionsCalledBy(chunk)) {
    if (registry.findFunction(name)) continue;
    lacks.functions.add(name);
    problems.error("function", `There is no function '${name}'.`, () => chunk.locate());
  }
  const engine = chunk.module === "file" && chunk.args.get("template");
  if (typeof engine === "string" && engine !== "" && engine !== "jinja") {
    lacks.renderers.add(engine);
    problems.error("function", `There is no template engine '${engine}'.`, () => chunk.locate("template"));
  }
}

/** By `module.run` in either of its forms, and by conditions. */
function functionsCalledBy({ module, name, args }: Chunk): string[] {
  const conditions = ["onlyif", "unless"].flatMap((key) => itemsOf(args.get(key)) ?? []);
  const called = conditions.flatMap((condition) => asDict(condition).get("fun") ?? []).map((fun) => str(fun));
  if (module !== "module") return called;
  const keys = [...args.keys()].map((key) => str(key).replace(/:.*/s, "")).filter((key) => key.includes("."));
  return [...called, ...(keys.length > 0 ? keys : [name])].filter((fun) => !parseSlot(fun));
}

function checkValues(chunk: Chunk, definition: StateDefinition, lacks: Lacks, problems: Problems): void {
  const isSound = (read: () => unknown): boolean => {
    try {
      read();
      return true;
    } catch (error) {
      if (!(error instanceof ArgumentFailure)) throw error;
      const message = `Wrong arguments for ${stateNameOf(chunk)}: ${error.message}`;
      problems.error("argument", message, () => placeOfComplaint(chunk, error.message));
      return false;
    }
  };
  const { own, global } = splitArguments(chunk, definition);
  for (const [name, field] of Object.entries(definition.args)) {
    const value = own.get(name);
    if (field.role === "extra" || (typeof value === "string" && parseSlot(value))) continue;
    const isRefused = !isSound(() => field.read(name, value));
    if (isRefused && field.role === "unsupported") lacks.arguments.add(`${stateNameOf(chunk)}: ${name}`);
  }
  isSound(() => readOptions(global));
  readRetry(global.get("retry"), (message) => problems.warning("argument", message, () => chunk.locate("retry")));
}
