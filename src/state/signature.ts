// Compares a chunk with the declaration of the state that it names.
import { declares } from "../declare/bind.ts";
import type { Registry } from "../declare/context.ts";
import type { StateDefinition } from "../declare/state.ts";
import type { Place } from "../value/failure.ts";
import { str } from "../value/repr.ts";
import type { Dict, Value } from "../value/value.ts";
import type { Chunk } from "./compile/chunks.ts";
import { GLOBAL_ARGUMENTS } from "./keywords.ts";
import type { Problems } from "./problems.ts";

export const stateNameOf = ({ module, fun }: Chunk): string => `${module}.${fun}`;

export function unknownStateText(chunk: Chunk, registry: Registry, problems: Problems): string {
  const name = stateNameOf(chunk);
  return `There is no state '${name}'.${problems.suggest(name, () => registry.stateNames())}`;
}

const takesAny = ({ args }: StateDefinition): boolean => Object.values(args).some(({ role }) => role === "extra");

const isStray = (definition: StateDefinition, key: Value): boolean =>
  !declares(definition.args, key) && !GLOBAL_ARGUMENTS.has(key);

/** The arguments that neither the state nor the engine takes. */
export const strayArguments = (chunk: Chunk, definition: StateDefinition): Value[] =>
  [...chunk.args.keys()].filter(
    (key) =>
      !definition.refusesStrays &&
      isStray(definition, key) &&
      !(definition.expectsExtra?.(str(key), chunk.args) ?? takesAny(definition)),
  );

export function strayArgumentText(chunk: Chunk, definition: StateDefinition, key: Value, problems: Problems): string {
  const hint = problems.suggest(str(key), () => [...Object.keys(definition.args), ...[...GLOBAL_ARGUMENTS].map(str)]);
  return `${stateNameOf(chunk)} has no argument '${str(key)}', so it has no effect.${hint}`;
}

/** The arguments for the state, and those for the engine. A state that declares a global argument handles it. */
export function splitArguments({ args }: Chunk, definition: StateDefinition): { own: Dict; global: Dict } {
  const split = { own: new Map() as Dict, global: new Map() as Dict };
  for (const [key, value] of args) {
    if (declares(definition.args, key)) split.own.set(key, value);
    else if (GLOBAL_ARGUMENTS.has(key)) split.global.set(key, value);
    else if (takesAny(definition) || definition.refusesStrays) split.own.set(key, value);
  }
  return split;
}

/** A complaint about an argument opens with its name in quotes. */
export const placeOfComplaint = (chunk: Chunk, message: string): Place | undefined =>
  chunk.locate(/^'([^']+)'/.exec(message)?.[1]);
