// From high data to the chunks of a run.
import { repr } from "../../value/repr.ts";
import { typeName } from "../../value/value.ts";
import { referenceOf } from "../keywords.ts";
import type { Problems } from "../problems.ts";
import { type Chunk, orderedChunks } from "./chunks.ts";
import { applyExclusions, applyExtensions, requisiteEntries } from "./extend.ts";
import { type Declaration, declarationsOf, type High } from "./high.ts";
import { applyReverseRequisites } from "./reverse.ts";

/** It changes `high`. The chunks must not be run if `problems` holds an error. */
export function compile(high: High, problems: Problems): Chunk[] {
  applyExtensions(high, problems);
  verify(high, problems);
  applyReverseRequisites(high, problems);
  applyExclusions(high);
  return orderedChunks(high);
}

/** The checks that need every file to be loaded. */
export function verify(high: High, problems: Problems): void {
  const named = new Map<Declaration, Set<Declaration>>();
  for (const declaration of declarationsOf(high.blocks.values())) {
    const { id, module, origin, args, locate } = declaration;
    const name = args.get("name");
    if (name && name.value !== null && typeof name.value !== "string") {
      const shown = typeof name.value === "object" ? `a ${typeName(name.value)}` : repr(name.value);
      const message = `The name of the state '${id}' is ${shown}, not text, so the ID is used. Put it in quotes.`;
      problems.warning("value", message, name.locate, origin);
    }
    // As in Salt, two states that name each other stop the run; a longer cycle fails only its own states.
    const targets = directTargets(declaration, high);
    named.set(declaration, targets);
    for (const target of targets) {
      if (!named.get(target)?.has(declaration)) continue;
      const between = target === declaration ? [] : [`${target.module}: ${target.id}`];
      const cycle = [`${module}: ${id}`, ...between, `${module}: ${id}`].join(" -> ");
      problems.error("requisite", `The requisites form a cycle: ${cycle}`, locate, origin);
    }
  }
}

function directTargets({ args }: Declaration, high: High): Set<Declaration> {
  const targets = new Set<Declaration>();
  for (const key of ["require", "watch", "prereq", "onchanges"]) {
    for (const entry of requisiteEntries(args.get(key)?.value)) {
      const reference = referenceOf(entry);
      const target = reference && high.blocks.get(reference.target)?.declarations.get(reference.module);
      if (target) targets.add(target);
    }
  }
  return targets;
}
