// The cluster, as `saltbox status` shows it.
import { type Dict, dict } from "../../value/value.ts";
import type { Roster } from "../roster.ts";
import type { Cluster } from "./cluster.ts";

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
    }),
  ]);
  return dict({ database, state: "connected", masters: new Map(masters) });
}
