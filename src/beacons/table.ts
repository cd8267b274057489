// The `beacons` mapping of the configuration or the pillar, and Salt's list form of a definition.
import { asDict, type Dict, dict, isDict, isTruthy, itemsOf, type Value } from "../value/value.ts";

/** The key that switches all beacons, or within a definition that one. */
export const ENABLED = "enabled";
/** In place of a definition, it cancels the one in a configuration file that was read earlier. */
export const DELETED = false;

export interface Tables {
  /** From the configuration, with the edits made since. */
  readonly own: Dict;
  readonly pillar: Dict;
}

export const merged = ({ own, pillar }: Tables): Dict =>
  new Map([...pillar, ...own].filter(([name, definition]) => name === ENABLED || definition !== DELETED));

export const optionsOf = (definition: Value | undefined): Dict =>
  new Map((itemsOf(definition) ?? []).flatMap((item) => [...asDict(item)]));

export const listForm = (options: Dict): Dict[] => Array.from(options, (option) => new Map([option]));

export const isEnabled = (options: Dict): boolean => isTruthy(options.get(ENABLED) ?? true);

export function switched(definition: Value | undefined, enabled: boolean): Value[] {
  const others = (itemsOf(definition) ?? [definition ?? null]).flatMap((item): Value[] => {
    if (!isDict(item) || !item.has(ENABLED)) return [item];
    return item.size > 1 ? [new Map([...item].filter(([key]) => key !== ENABLED))] : [];
  });
  return [...others, dict({ enabled })];
}

/** The definitions that are to run. They have not been checked. */
export function active(tables: Tables): Dict {
  const all = merged(tables);
  if (!isEnabled(all)) return new Map();
  return new Map([...all].filter(([name, definition]) => name !== ENABLED && isEnabled(optionsOf(definition))));
}
