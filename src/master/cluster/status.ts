// The cluster, as `saltbox status` shows it.
import { limits } from "../../config/limits.ts";
import { type Dict, dict } from "../../value/value.ts";
import type { Roster } from "../hosts/roster.ts";
import type { Cluster } from "./cluster.ts";

export const TREES = ["file_roots", "pillar_roots"] as const;

/** `inTime` gives null for an answer that fails or is slow. */
export async function clusterStatus(
  cluster: Cluster,
  roster: Roster,
  inTime: <T>(answer: Promise<T>) => Promise<T | null>,
): Promise<Dict> {
  const database = cluster.store.address.name.replace(/^the database /, "");
  const members = await inTime(cluster.catchUp().then(() => cluster.store.members()));
  if (!members) return dict({ database, state: "lost", cause: cluster.trouble ?? "The database does not answer." });
  const counts = roster.countsByMaster();
  const masters = members.map(({ id, name, details }, index): [string, Dict] => [
    name,
    dict({
      is_this: id === cluster.id,
      is_leader: index === 0,
      minions: counts.get(id) ?? 0,
      version: details.version,
      file_roots: details.file_roots ?? null,
      pillar_roots: details.pillar_roots ?? null,
      salt_key: details.salt_key,
      clock_skew_ms: details.clock_skew_ms ?? null,
    }),
  ]);
  const valuesOf = (name: string) => members.map(({ details }) => details[name]);
  const differs = (name: string) => new Set(valuesOf(name).filter((value) => value !== undefined)).size > 1;
  const isKnown = TREES.every((tree) => !valuesOf(tree).includes(undefined));
  const skews = valuesOf("clock_skew_ms").map((skew) => Number(skew ?? 0));
  return dict({
    database,
    state: "connected",
    trees_differ: TREES.some(differs) || (isKnown ? false : null),
    salt_keys_differ: valuesOf("salt_key").some(Boolean) ? differs("salt_key") : undefined,
    clocks_differ: Math.max(0, ...skews) - Math.min(0, ...skews) > limits.clockSkewMsMax,
    masters: new Map(masters),
  });
}
