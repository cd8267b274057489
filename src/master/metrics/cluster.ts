// The metrics that only a master in a cluster has.
import { gauge } from "../../formats/prometheus.ts";
import type { Cluster } from "../cluster/cluster.ts";
import type { Roster } from "../hosts/roster.ts";

export function clusterMetrics(cluster: Cluster, roster: Roster): string[] {
  const { id, isLeader, members, trouble } = cluster;
  const links = trouble === undefined ? (roster.countsByMaster().get(id) ?? 0) : 0;
  return [
    gauge("saltbox_cluster_database_lost", "1 while this master is without its database.", () => Number(!!trouble)),
    gauge("saltbox_cluster_leader", "1 on the master that leads.", () => Number(isLeader)),
    gauge("saltbox_cluster_members", "The cluster's masters.", () => (isLeader ? members.length : undefined)),
    gauge("saltbox_cluster_links", "Hosts whose link this master has.", () => links),
  ];
}
