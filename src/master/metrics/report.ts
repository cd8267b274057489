// All of the master's metrics. They are totals: no label names a host, a job or a user.
import { VERSION } from "../../config/version.ts";
import { counter, gauge } from "../../formats/prometheus.ts";
import { tallied } from "../../host/tally.ts";
import { KEY_STATES } from "../../store/records.ts";
import { str } from "../../value/repr.ts";
import { asDict, type Dict, Float, type Value } from "../../value/value.ts";
import type { Core } from "../core.ts";
import { clusterMetrics } from "./cluster.ts";
import { fleetGauge, jobMetrics, totals } from "./jobs.ts";

const DROP_REASONS = [
  "outbox-full",
  "write-deadline",
  "read-deadline",
  "frame-too-large",
  "malformed-frame",
  "peer-closed-mid-frame",
];
/** The status lists these with the queues. */
const CONNECTIONS = ["local_clients", "event_listeners"];

const figure = (value: Value | undefined): number | undefined =>
  value instanceof Float ? value.value : typeof value === "number" ? value : undefined;

function hostMetrics(core: Core, status: Dict, clones: number): string[] {
  const [{ keys }, common] = [core, fleetGauge(core)];
  const link = (name: string) => figure(asDict(status.get("links")).get(name)) ?? 0;
  const [connected, expected] = [link("connected"), link("expected_back")];
  const hosts = new Map(Object.entries({ connected, expected, disconnected: link("accepted") - connected - expected }));
  const keysByState = Map.groupBy(keys.list(), ({ state }): string => state);
  return [
    common("saltbox_hosts", "Hosts whose keys are accepted.", (state) => hosts.get(state), {
      state: [...hosts.keys()],
    }),
    common("saltbox_keys", "Minions' keys.", (state) => keysByState.get(state)?.length ?? 0, { state: KEY_STATES }),
    gauge("saltbox_cloned_ids", "Ids that more than one host is using.", () => clones),
    counter("saltbox_link_faults_total", "Links that the master closed for a fault.", totals("link_faults"), {
      reason: ["silent", "not-reading", "other"],
    }),
  ];
}

function queueMetrics(status: Dict): string[] {
  const queues = asDict(status.get("queues"));
  const read = (name: string) => figure(queues.get(name));
  const names = Array.from(queues.keys(), str).filter((name) => !CONNECTIONS.includes(name));
  const dropped = ["event_listeners_dropped", "local_clients_dropped"] as const;
  const byReason = { reason: DROP_REASONS };
  return [
    gauge("saltbox_queue_depth", "Items that wait.", read, { queue: names.filter((name) => !name.endsWith("_bytes")) }),
    gauge("saltbox_queue_bytes", "Memory held for transfers.", (name) => read(`${name}_bytes`), {
      queue: names.flatMap((name) => /^(.*)_bytes$/.exec(name)?.[1] ?? []),
    }),
    gauge("saltbox_local_clients", "Connections to the master's socket.", () => read("local_clients")),
    gauge("saltbox_event_listeners", "Listeners to the event bus.", () => read("event_listeners")),
    counter("saltbox_event_listeners_dropped_total", "Listeners that were cut off.", totals(dropped[0]), byReason),
    counter("saltbox_local_clients_dropped_total", "Other clients that were cut off.", totals(dropped[1]), byReason),
    counter("saltbox_write_deadlines_passed_total", "Writes to either that were given up at their deadline.", () =>
      dropped.reduce((sum, name) => sum + tallied(name, "write-deadline"), 0),
    ),
    counter("saltbox_worker_failures_total", "Workers that died or hung in a task.", totals("worker_failures")),
  ];
}

function processMetrics(core: Core, status: Dict, isWritable: boolean): string[] {
  const [{ config }, common] = [core, fleetGauge(core)];
  const read = (name: string) => () => figure(status.get(name));
  const seconds = (name: string) => () => Math.round((read(name)() ?? 0) * 10) / 10_000;
  const { user, system } = process.cpuUsage();
  return [
    gauge("saltbox_store_writable", "1 if a trial write reached the disk in time.", () => Number(isWritable)),
    common("saltbox_store_bytes", "The store's size. It is absent while the store is stuck.", read("store_bytes")),
    common("saltbox_store_limit_bytes", "The size past which old jobs are removed.", () => config.keep_jobs_bytes),
    gauge("saltbox_event_loop_delay_seconds", "The event loop's latest delay.", seconds("event_loop_delay_ms")),
    gauge("saltbox_event_loop_delay_max_seconds", "Its worst in a minute.", seconds("event_loop_delay_worst_ms")),
    counter("saltbox_event_loop_stalls_total", "Delays of 2 s or more.", totals("event_loop_stalls")),
    counter("saltbox_log_messages_total", "Warnings and errors that the master logged.", totals("log_faults"), {
      level: ["warning", "error", "critical"],
    }),
    counter("saltbox_log_lines_dropped_total", "Lines that the log could not take.", read("log_lines_dropped")),
    gauge("saltbox_build_info", "The master's version.", () => 1, { version: [VERSION] }),
    gauge("process_start_time_seconds", "When the master started.", () => Math.round(performance.timeOrigin / 1000)),
    gauge("process_resident_memory_bytes", "The master's memory, without its children's.", read("resident_bytes")),
    counter("process_cpu_seconds_total", "Its processor time.", () => (user + system) / 1e6),
  ];
}

/** `status` is what `saltbox status` shows. */
export const metricsText = (core: Core, status: Dict, isWritable: boolean): string =>
  [
    ...hostMetrics(core, status, core.roster.clones.report().size),
    ...jobMetrics(core),
    ...(core.cluster ? clusterMetrics(core.cluster, core.roster) : []),
    ...queueMetrics(status),
    ...processMetrics(core, status, isWritable),
  ].join("");
