// Functions that list and describe the functions and states, from their declarations.
import type { Registry } from "../../declare/context.ts";
import { argspec as argspecOf, type Declaration, describe } from "../../declare/describe.ts";
import { defineFunction } from "../../declare/function.ts";
import { compileFnmatch } from "../../formats/fnmatch.ts";
import { findRunner, isWheel, runnerInvocation, runnerNames } from "../../runners/registry.ts";
import { arg } from "../../value/arg.ts";
import { str } from "../../value/repr.ts";
import type { Dict, Value } from "../../value/value.ts";

interface Catalogue {
  readonly noun: string;
  /** A name of this kind, and some patterns. */
  readonly examples: { readonly name: string; readonly patterns: string };
  names(registry: Registry): string[];
  find(registry: Registry, name: string): Declaration | undefined;
  invocation(name: string): string | undefined;
}

const FUNCTIONS: Catalogue = {
  noun: "functions",
  examples: { name: "cmd.run", patterns: "cmd 'file.*'" },
  names: (registry) => registry.functionNames(),
  find: (registry, name) => registry.findFunction(name),
  invocation: (name) => `saltbox run '*' ${name}`,
};

const STATES: Catalogue = {
  noun: "states",
  examples: { name: "cmd.run", patterns: "cmd 'file.*'" },
  names: (registry) => registry.stateNames(),
  find: (registry, name) => registry.findState(name),
  invocation: () => undefined,
};

/** The built-in ones. Only the master has your own, and `doc.runner` shows them. */
const RUNNERS: Catalogue = {
  noun: "runners",
  examples: { name: "jobs.status", patterns: "jobs 'manage.*'" },
  names: () => runnerNames().filter((name) => !isWheel(name)),
  find: (_, name) => findRunner(name),
  invocation: runnerInvocation,
};

const moduleOf = (name: string): string => name.slice(0, name.indexOf("."));

/** Each pattern is a module, a full name or a glob. With none, everything is selected. */
function select(names: readonly string[], patterns: readonly Value[]): string[] {
  const tests = patterns.map((pattern) => compileFnmatch(str(pattern).replace(/\.$/, "") || "*"));
  return names.filter((name) => tests.length === 0 || tests.some((fits) => fits(name) || fits(moduleOf(name))));
}

const selecting = (catalogue: Catalogue, doc: string, answer: (names: string[], registry: Registry) => Value) =>
  defineFunction({
    doc,
    example: catalogue.examples.patterns,
    args: { patterns: arg.rest(`Modules, names or globs; by default, all ${catalogue.noun}.`) },
    run: ({ patterns }, { registry }) => answer(select(catalogue.names(registry), patterns), registry),
  });

function byName(
  catalogue: Catalogue,
  registry: Registry,
  names: string[],
  show: (found: Declaration, name: string) => Value,
): Dict {
  return new Map(
    names.flatMap((name) => {
      const found = catalogue.find(registry, name);
      return found ? [[name, show(found, name)] as const] : [];
    }),
  );
}

const defineDoc = (catalogue: Catalogue) =>
  selecting(catalogue, `Return the documentation of ${catalogue.noun}.`, (names, registry) =>
    byName(catalogue, registry, names, (found, name) => describe(found, catalogue.invocation(name))),
  );

const defineList = (catalogue: Catalogue) =>
  selecting(catalogue, `Return the names of ${catalogue.noun}.`, (names) => names);

const defineModuleList = (catalogue: Catalogue) =>
  selecting(catalogue, `Return the names of the modules that have ${catalogue.noun}.`, (names) => [
    ...new Set(names.map(moduleOf)),
  ]);

const defineArgspec = (catalogue: Catalogue) =>
  defineFunction({
    doc: `Return the arguments and defaults of ${catalogue.noun}.`,
    example: catalogue.examples.name,
    args: { module: arg.string(`A module, a name or a glob; by default, all ${catalogue.noun}.`).default("") },
    run: ({ module }, { registry }) =>
      byName(catalogue, registry, select(catalogue.names(registry), [module]), argspecOf),
  });

export const doc = defineDoc(FUNCTIONS);
export const list_functions = defineList(FUNCTIONS);
export const list_modules = defineModuleList(FUNCTIONS);
export const argspec = defineArgspec(FUNCTIONS);

export const state_doc = defineDoc(STATES);
export const list_state_functions = defineList(STATES);
export const list_state_modules = defineModuleList(STATES);
export const state_argspec = defineArgspec(STATES);

export const runner_doc = defineDoc(RUNNERS);
export const list_runner_functions = defineList(RUNNERS);
export const list_runners = defineModuleList(RUNNERS);
export const runner_argspec = defineArgspec(RUNNERS);
