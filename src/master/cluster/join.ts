// Brings a master's services into its cluster.
import { hostname } from "node:os";
import { VERSION } from "../../config/version.ts";
import { fingerprint, readKeyPair } from "../../wire/link-keys.ts";
import type { Cluster } from "./cluster.ts";
import { type ReplicaParts, replicaOf } from "./replica.ts";

export function joinCluster(cluster: Cluster, parts: Omit<ReplicaParts, "store">): Promise<void> {
  const { config, ownHost } = parts;
  const address = /^(?:0\.0\.0\.0|::)$/.test(config.interface) ? "" : ` (${config.interface})`;
  cluster.details.version = VERSION;
  const self = {
    // It must not change at a restart, and must tell two masters on one host apart.
    name: `${hostname()}:${config.link_port}${address}`,
    journal: ownHost.journalId,
    fingerprint: fingerprint(readKeyPair(config.pki_dir)?.publicKey ?? ""),
    leaseMs: config.cluster_lease * 1000,
  };
  return cluster.join(self, replicaOf({ ...parts, store: cluster.store }));
}
