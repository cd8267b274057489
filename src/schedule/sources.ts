// Puts one schedule together from the pillar, the configuration and the edits, each of which beats the one before.
import { arg } from "../value/arg.ts";
import { str } from "../value/repr.ts";
import { asDict, type Dict, equals, isDict, type Value } from "../value/value.ts";
import { isJobName, SHARED_OPTIONS, type Surroundings } from "./definition.ts";
import type { Edits } from "./edits.ts";

export interface Sources {
  readonly pillar: Dict;
  readonly config: Dict;
  readonly whens: Dict;
  readonly returners: readonly string[];
  /** Names this run of the daemon. Undefined when none runs. */
  readonly runId: string | undefined;
}

export interface Entry {
  /** Not yet checked. */
  readonly given: Value;
  readonly source: "pillar" | "config" | "saved" | "passing";
  /** For a definition from an edit: since when it has stood as it does. */
  readonly since?: number | undefined;
}

export interface Schedule extends Surroundings {
  readonly jobs: ReadonlyMap<string, Entry>;
  /** Undefined, which means yes, if nothing says. */
  readonly enabled: boolean | undefined;
}

/** What the pillar or the configuration has under a name. */
export function declared(sources: Sources, name: string): Entry | undefined {
  for (const source of ["config", "pillar"] as const) {
    for (const [key, given] of sources[source]) if (str(key) === name) return { given, source };
  }
  return undefined;
}

/** Whoever changes a declared job after it was edited means the new definition to hold. */
function hasLapsed(edit: Dict, base: Entry | undefined): boolean {
  const over = edit.get("over");
  if (over === undefined) return false;
  return base ? !equals(over, base.given) : edit.get("source") === "pillar";
}

export function assemble(sources: Sources, edits: Edits): Schedule {
  const layers = edits.runId === sources.runId ? (["saved", "passing"] as const) : (["saved"] as const);
  const bases = new Map<string, Entry>();
  for (const source of ["pillar", "config"] as const) {
    for (const [name, given] of sources[source]) bases.set(str(name), { given, source });
  }
  const switches = layers.map((layer) => asDict(edits[layer].get("enabled")));
  const switchedAt = Math.max(...switches.map((edit) => Number(edit.get("at") ?? 0)));
  const jobs = new Map([...bases].filter(([name]) => isJobName(name)));
  for (const source of layers) {
    for (const [key, value] of edits[source]) {
      const [name, edit] = [str(key), asDict(value)];
      const job = hasLapsed(edit, bases.get(name)) ? undefined : edit.get("job");
      const since = Math.max(Number(edit.get("at")), switchedAt);
      if (job === null) jobs.delete(name);
      else if (job !== undefined) jobs.set(name, { given: job, source, since });
      const [entry, enabled] = [jobs.get(name), edit.get("enabled")];
      if (enabled !== undefined && isDict(entry?.given))
        jobs.set(name, { ...entry, given: new Map(entry.given).set("enabled", enabled) });
    }
  }
  const enabled = switches.findLast((edit) => edit.has("enabled"))?.get("enabled") ?? bases.get("enabled")?.given;
  const defaults: Dict = new Map(SHARED_OPTIONS.map((name) => [name, bases.get(name)?.given ?? null]));
  return {
    jobs,
    enabled: arg.boolean("").parts.convert(enabled ?? null),
    defaults,
    whens: sources.whens,
    returners: sources.returners,
  };
}
