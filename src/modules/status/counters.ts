// The kernel's own tables, under Salt's names.
import { defineFunction } from "../../declare/function.ts";
import * as kernel from "../../host/counters.ts";
import { type Dict, dict, Float, int, type Value } from "../../value/value.ts";

const words = (text: string): string[] => text.split(/\s+/);

const DISK_COLUMNS = words(`major minor device reads_issued reads_merged sectors_read ms_spent_reading writes_completed
  writes_merged sectors_written ms_spent_writing io_in_progress ms_spent_in_io weighted_ms_spent_in_io`);
const INTERFACE_COLUMNS = words(`iface rx_bytes rx_packets rx_errs rx_drop rx_fifo rx_frame rx_compressed rx_multicast
  tx_bytes tx_packets tx_errs tx_drop tx_fifo tx_colls tx_carrier tx_compressed`);

const figure = (text = ""): Value => (/^-?\d+$/.test(text) ? int(BigInt(text)) : text);

const named = (names: readonly string[], figures: readonly string[]): Dict =>
  new Map(names.map((name, index) => [name, figure(figures[index])]));

const table = <Row>(doc: string, rows: () => Iterable<Row>, entry: (row: Row) => [string, Value]) =>
  defineFunction({ doc, args: {}, run: () => new Map(Array.from(rows(), entry)) });

export const loadavg = defineFunction({
  doc: "The load averages over 1, 5 and 15 minutes.",
  args: {},
  run: () => new Map(kernel.loadAverages().map((load, index) => [`${[1, 5, 15][index]}-min`, new Float(load)])),
});

export const meminfo = table("The memory figures of /proc/meminfo.", kernel.memoryFacts, ([name, text]) => {
  const [value, unit] = words(text);
  return [name, dict({ value, unit })];
});

export const cpuinfo = table(
  "What /proc/cpuinfo says of the last processor.",
  kernel.processorFacts,
  ([name, text]) => [name, name === "flags" ? words(text) : text],
);

function activity(name: string, figures: readonly string[]): Value {
  if (name === "cpu") return named(kernel.CPU_STATES.slice(0, -2), figures);
  const [total = 0, ...each] = figures.map(figure);
  if (name === "intr") return dict({ total, irqs: each });
  return name === "softirq" ? dict({ total, softirqs: each }) : total;
}

export const cpustats = table(
  "Processor time, interrupts and context switches since the boot.",
  kernel.activityCounters,
  ([name, figures]) => [name, activity(name, figures)],
);

export const vmstats = table("The paging counters of /proc/vmstat.", kernel.pagingCounters, ([name, [count]]) => [
  name,
  figure(count),
]);

export const diskstats = table("The reads and writes of each block device.", kernel.diskCounters, (row) => [
  row[2] ?? "",
  named(DISK_COLUMNS, row),
]);

export const netdev = table(
  "The traffic and errors of each interface.",
  kernel.interfaceCounters,
  ([name, figures]) => [name, named(INTERFACE_COLUMNS, [name, ...figures])],
);

export const netstats = table("The protocol counters of /proc/net/netstat.", kernel.protocolCounters, (row) => [
  row.protocol,
  named(row.names, row.figures),
]);

export const version = defineFunction({
  doc: "The kernel's version, and how it was built.",
  args: {},
  run: kernel.kernelVersion,
});
