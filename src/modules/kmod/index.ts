// The functions and states of kernel modules.
import type { Context } from "../../declare/context.ts";
import { defineFunction } from "../../declare/function.ts";
import type { Module } from "../../declare/module.ts";
import { done, reportAfter } from "../../declare/report-after.ts";
import { defineState, type Plan, unchanged } from "../../declare/state.ts";
import { applySteps, type Step, type StepResult } from "../../declare/steps.ts";
import { arg } from "../../value/arg.ts";
import { str } from "../../value/repr.ts";
import { dict, itemsOf, type Value } from "../../value/value.ts";
import {
  available,
  builtIn,
  canonical,
  delistSteps,
  enlistSteps,
  loadedModules,
  loadedNames,
  namesIn,
  readBootList,
} from "./modules.ts";

const UNTESTED = "Not yet tested against the real kernel.";

const isName = (value: Value): value is string => typeof value === "string" && /^\w[\w-]*$/.test(value);

const mod = arg.custom("The module.", "the name of a kernel module", (value) => (isName(value) ? value : undefined));
const persist = arg.boolean("Do the same at each boot.").default(false);
const comment = arg.boolean("Turn its line in the boot list into a comment, instead of deleting it.").default(true);
const selection = {
  name: arg.string("The module, or with `mods` only a label."),
  mods: arg.list("Several modules.").optional(),
  persist,
};

/** The steps of a change, and the modules that it is about. */
interface Work {
  readonly names: readonly string[];
  readonly steps: readonly Step[];
  readonly loadedBefore: readonly string[];
}

function loading(names: readonly string[], persists: boolean, context: Context): Work {
  const loadedBefore = loadedNames();
  const inKernel = [...loadedBefore, ...builtIn()];
  const list = readBootList(context);
  const unloaded = names.filter((name) => !inKernel.includes(canonical(name)));
  const unlisted = persists ? names.filter((name) => !namesIn(list).includes(canonical(name))) : [];
  const loads = unloaded.map((name): Step => ({ op: "tool", argv: ["modprobe", "--", name] }));
  return {
    names: [...new Set([...unloaded, ...unlisted])],
    steps: [...loads, ...enlistSteps(list, unlisted)],
    loadedBefore,
  };
}

function removing(names: readonly string[], how: { persist: boolean; comment: boolean }, context: Context): Work {
  const loadedBefore = loadedNames();
  const list = readBootList(context);
  const loaded = names.filter((name) => loadedBefore.includes(canonical(name)));
  const listed = how.persist ? names.filter((name) => namesIn(list).includes(canonical(name))) : [];
  const removals = loaded.map((name): Step => ({ op: "tool", argv: ["rmmod", "--", name] }));
  const steps = [...removals, ...delistSteps(list, listed, how.comment)];
  return { names: [...new Set([...loaded, ...listed])], steps, loadedBefore };
}

/** The last step finds out which other modules came or went with them. */
const stepsOf = (work: Work): Step[] => [...work.steps, { op: "call", name: "kmod.mod_list", keywords: dict() }];

function affected(work: Work, results: readonly StepResult[]): string[] {
  const after = new Set(itemsOf(results.at(-1)?.returned)?.map((name) => str(name)));
  return [...after.symmetricDifference(new Set(work.loadedBefore)).union(new Set(work.names.map(canonical)))].sort();
}

const carryOut = (work: Work, context: Context): string[] => affected(work, applySteps(stepsOf(work), context));

function planFor(work: Work, verb: "loaded" | "removed"): Plan {
  if (work.names.length === 0) return unchanged(`No module needs to be ${verb}.`);
  return reportAfter(stepsOf(work), `Would be ${verb}: ${work.names.join(", ")}.`, (results) =>
    done(`Now ${verb}: ${work.names.join(", ")}.`, new Map(affected(work, results).map((name) => [name, verb]))),
  );
}

const selected = ({ name, mods }: { name: string; mods: Value[] | undefined }): string[] =>
  (mods ?? [name]).map((given) => mod.read(mods ? "mods" : "name", given));

const functions = {
  available: defineFunction({
    doc: "Return the modules that the running kernel has or can load.",
    args: {},
    run: available,
  }),
  check_available: defineFunction({
    doc: "Return whether the running kernel has a module, or can load it.",
    example: "kvm",
    args: { mod },
    run: (args) => available().includes(canonical(args.mod)),
  }),
  lsmod: defineFunction({
    doc: "Return the loaded modules, each with its size and the modules that use it.",
    args: {},
    run: () => loadedModules().map((module) => dict(module)),
  }),
  mod_list: defineFunction({
    doc: "Return the names of the loaded modules.",
    args: { only_persist: arg.boolean("Return those in the boot list instead.").default(false) },
    run: (args, context) => (args.only_persist ? namesIn(readBootList(context)) : loadedNames()),
  }),
  is_loaded: defineFunction({
    doc: "Return whether a module is loaded.",
    example: "kvm",
    args: { mod },
    run: (args) => loadedNames().includes(canonical(args.mod)),
  }),
  load: defineFunction({
    doc: `Load a module, and return all that were loaded. ${UNTESTED}`,
    example: "kvm",
    args: { mod, persist },
    run: (args, context) => carryOut(loading([args.mod], args.persist, context), context),
  }),
  remove: defineFunction({
    doc: `Unload a module, and return all that were unloaded. ${UNTESTED}`,
    example: "kvm",
    args: { mod, persist, comment },
    run: (args, context) => carryOut(removing([args.mod], args, context), context),
  }),
};

const present = defineState({
  doc: `Keep kernel modules loaded. One that is built in counts as loaded. ${UNTESTED}`,
  args: selection,
  observe: (args, context) => loading(selected(args), args.persist, context),
  plan: (_, work) => planFor(work, "loaded"),
});

const absent = defineState({
  doc: `Keep kernel modules unloaded. ${UNTESTED}`,
  args: { ...selection, comment },
  observe: (args, context) => removing(selected(args), args, context),
  plan: (_, work) => planFor(work, "removed"),
});

export default { functions, states: { present, absent } } satisfies Module;
