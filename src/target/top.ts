// Top files, for pillar and for states: reads their rendered data, and picks the SLS names for one minion.
import { Failure, type Place, placeText } from "../value/failure.ts";
import { str } from "../value/repr.ts";
import { suggestion } from "../value/suggest.ts";
import { type Dict, isDict, isTruthy, itemsOf, typeName, type Value } from "../value/value.ts";
import { compileTarget, type Subject, TARGET_TYPES, type TargetType, UnknownNodegroup } from "./index.ts";

/** An SLS name or glob. `- dev: name` gives it an environment other than its section's. */
export interface TopName {
  readonly sls: string;
  readonly environment?: string;
}

export interface TopEntry {
  readonly target: string;
  readonly type: TargetType;
  /** In written order. An entry among them is a `subfilter`: it applies when both targets match. */
  readonly items: readonly (TopName | TopEntry)[];
  /** These two count in pillar top files only. */
  readonly order: number;
  readonly ignoreMissing: boolean;
  readonly place: Place;
}

/** Entries by environment, in written order. */
export type TopSections = Map<string, readonly TopEntry[]>;

export interface Top {
  /** SLS names of further top files. */
  readonly includes: readonly string[];
  readonly sections: TopSections;
}

export interface RenderedTop {
  readonly value: Value;
  placeOf(container: Dict, key: Value): Place | undefined;
}

export class TopFailure extends Failure {
  constructor(
    readonly place: Place,
    problem: string,
  ) {
    super(`${placeText(place)}: ${problem}`);
  }
}

type Locate = (container: Dict, key: Value) => Place;

/** `file` names the top file in messages. */
export function readTop(rendered: RenderedTop, file: string): Top {
  const top = rendered.value ?? new Map<Value, Value>();
  if (!isDict(top)) {
    throw new TopFailure({ file }, `a top file maps environments to targets, but this one holds a ${typeName(top)}.`);
  }
  const locate: Locate = (container, key) => rendered.placeOf(container, key) ?? { file };
  const sections: TopSections = new Map();
  for (const key of top.keys()) if (key !== "include") sections.set(str(key), readEntries(top, key, locate));
  return { includes: listOf(top.get("include") ?? null).map(str), sections };
}

const listOf = (value: Value): readonly Value[] => itemsOf(value) ?? (value === null ? [] : [value]);

function readEntries(parent: Dict, key: Value, locate: Locate): TopEntry[] {
  const targets = parent.get(key) ?? new Map<Value, Value>();
  if (!isDict(targets)) {
    throw new TopFailure(locate(parent, key), `'${str(key)}' must map targets, such as '*', to lists of SLS names.`);
  }
  return Array.from(targets.keys(), (target) => readEntry(targets, target, locate));
}

function readEntry(targets: Dict, target: Value, locate: Locate): TopEntry {
  const items: (TopName | TopEntry)[] = [];
  const settings: Dict = new Map();
  for (const item of listOf(targets.get(target) ?? null)) {
    if (typeof item === "string" && item.includes(":\u00a0")) {
      throw new TopFailure(locate(targets, target), `'${item}' has a no-break space (U+00A0). Retype it as a space.`);
    }
    if (!isDict(item)) {
      if (item !== null) items.push({ sls: str(item) });
      continue;
    }
    for (const [key, value] of item) {
      if (key === "match" || key === "order" || key === "ignore_missing") settings.set(key, value);
      else if (key === "subfilter") items.push(...readEntries(item, key, locate));
      else items.push(...listOf(value).map((sls) => ({ sls: str(sls), environment: str(key) })));
    }
  }
  const place = locate(targets, target);
  const match = str(settings.get("match") ?? "compound");
  const type = TARGET_TYPES.find((known) => known === match);
  if (!type) throw new TopFailure(place, `there is no matcher '${match}'.${suggestion(match, TARGET_TYPES)}`);
  return {
    target: str(target),
    type,
    items,
    order: Number.parseInt(str(settings.get("order") ?? 0), 10) || 0,
    ignoreMissing: isTruthy(settings.get("ignore_missing")),
    place,
  };
}

export interface TopOptions {
  readonly nodegroups: Dict;
  /** Told of an entry that names an unknown nodegroup. As in Salt, that entry matches nothing. */
  warn(message: string): void;
}

function entryMatches(entry: TopEntry, subject: Subject, { nodegroups, warn }: TopOptions): boolean {
  let matches: (subject: Subject) => boolean;
  try {
    matches = compileTarget(entry.target, entry.type, { nodegroups });
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    if (!(error instanceof UnknownNodegroup)) throw new TopFailure(entry.place, error.message);
    warn(`${placeText(entry.place)}: ${error.message}`);
    return false;
  }
  return matches(subject);
}

/** The SLS names and globs for a subject, by environment, in order. As in Salt, a name may come twice. */
export function pickSls(sections: TopSections, subject: Subject, options: TopOptions): Map<string, string[]> {
  const picked = new Map<string, string[]>();
  const namesIn = (environment: string) => picked.getOrInsert(environment, []);
  const visit = (entry: TopEntry, environment: string) => {
    if (!entryMatches(entry, subject, options)) return;
    const own = namesIn(environment);
    for (const item of entry.items) {
      if ("target" in item) visit(item, environment);
      else (item.environment === undefined ? own : namesIn(item.environment)).push(item.sls);
    }
  };
  for (const [environment, entries] of sections) for (const entry of entries) visit(entry, environment);
  return picked;
}
