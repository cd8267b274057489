// What a target is matched against.
import { lookupPath } from "../value/path.ts";
import type { Dict, Value } from "../value/value.ts";

export type DataKind = "grain" | "pillar" | "label";

/** Each lookup names one top-level key, so that the master need not decode a whole fleet's data. */
export interface Subject {
  readonly id: string;
  grain(key: string): Value | undefined;
  pillar(key: string): Value | undefined;
  label(key: string): Value | undefined;
  /** Everything of one kind. Only a target whose key is `*` asks for it. */
  all(kind: DataKind): Dict;
}

export type Matcher = (subject: Subject) => boolean;

/** The pillar, and labels given as a function, are read only if a target needs them. */
export function subjectOf(
  id: string,
  grains: Dict,
  pillar: () => Dict,
  labels: Dict | (() => Dict) = new Map(),
): Subject {
  const sources = { grain: () => grains, pillar, label: typeof labels === "function" ? labels : () => labels };
  return {
    id,
    grain: (key) => lookupPath(grains, [key]),
    pillar: (key) => lookupPath(pillar(), [key]),
    label: (key) => lookupPath(sources.label(), [key]),
    all: (kind) => sources[kind](),
  };
}
