// Counts of what has happened in this process, for a master's metrics. Kinds come from fixed lists, never from a peer.

export type Tallied =
  | "jobs_submitted"
  | "job_hosts_finished"
  | "job_hosts_failed"
  | "local_clients_dropped"
  | "event_listeners_dropped"
  | "link_faults"
  | "event_loop_stalls"
  | "log_faults"
  | "worker_failures";

const counts = new Map<string, number>();

const keyOf = (name: Tallied, kinds: readonly string[]): string => [name, ...kinds].join(" ");

export function tally(name: Tallied, ...kinds: string[]): void {
  const key = keyOf(name, kinds);
  counts.set(key, (counts.get(key) ?? 0) + 1);
}

export const tallied = (name: Tallied, ...kinds: string[]): number => counts.get(keyOf(name, kinds)) ?? 0;
