// The host's processors, memory and disks, under the names that Salt has from psutil.
import { defineFunction } from "../../declare/function.ts";
import { strftime } from "../../formats/strftime.ts";
import * as kernel from "../../host/counters.ts";
import { activeMounts, spaceAt } from "../../host/mounts.ts";
import { arg } from "../../value/arg.ts";
import { dict, Float, type Value } from "../../value/value.ts";
import { floats, intervalArg, sampleTwice } from "./sampling.ts";

/** psutil takes a swapped page to be this large everywhere. */
const PAGE_BYTES = 4096;

const per_cpu = arg.boolean("Give a list, with an answer for each processor.").default(false);
const eachOrAll = (answers: Value[], perCpu: boolean): Value => (perCpu ? answers : (answers[0] ?? null));
const percent = (part: number, whole: number) => new Float(whole > 0 ? Math.round((part / whole) * 1000) / 10 : 0);

function memoryReader(): (name: string) => number {
  const facts = kernel.memoryFacts();
  return (name) => kernel.bytesIn(facts, name);
}

export const cpu_times = defineFunction({
  doc: "The seconds that the processors have spent in each state.",
  args: { per_cpu },
  run(args) {
    const inSeconds = (ticks: number[]) =>
      floats(kernel.CPU_STATES.map((state, index) => [state, (ticks[index] ?? 0) / kernel.TICKS_PER_SECOND]));
    return eachOrAll(kernel.cpuTicks(args.per_cpu).map(inSeconds), args.per_cpu);
  },
});

function busyPercent(before: readonly number[], after: readonly number[]): Float {
  const spent = after.map((ticks, state) => Math.max(0, ticks - (before[state] ?? 0)));
  const [user = 0, nice = 0, system = 0, idle = 0, iowait = 0, irq = 0, softirq = 0, steal = 0] = spent;
  const busy = user + nice + system + irq + softirq + steal;
  return percent(busy, busy + idle + iowait);
}

export const cpu_percent = defineFunction({
  doc: "How busy the processors are, in percent.",
  example: "1 per_cpu=True",
  args: { interval: intervalArg.default(0.1), per_cpu },
  run(args) {
    const [before, after] = sampleTwice(args.interval, () => kernel.cpuTicks(args.per_cpu));
    const shares = after.map((ticks, cpu) => busyPercent(before[cpu] ?? [], ticks));
    return eachOrAll(shares, args.per_cpu);
  },
});

export const num_cpus = defineFunction({
  doc: "How many logical processors are online.",
  args: {},
  run: () => kernel.cpuTicks(true).length,
});

export const virtual_memory = defineFunction({
  doc: "The use of memory, in bytes.",
  args: {},
  run() {
    const bytes = memoryReader();
    const [total, available] = [bytes("MemTotal"), bytes("MemAvailable")];
    return dict({
      total,
      available,
      percent: percent(total - available, total),
      used: total - available,
      free: bytes("MemFree"),
      active: bytes("Active"),
      inactive: bytes("Inactive"),
      buffers: bytes("Buffers"),
      cached: bytes("Cached") + bytes("SReclaimable"),
      shared: bytes("Shmem"),
      slab: bytes("Slab"),
    });
  },
});

export const swap_memory = defineFunction({
  doc: "The use of swap, and how much has gone in and out, in bytes.",
  args: {},
  run() {
    const bytes = memoryReader();
    const paging = kernel.pagingCounters();
    const moved = (name: string) => Number(paging.get(name)?.[0] ?? 0) * PAGE_BYTES;
    const [total, free] = [bytes("SwapTotal"), bytes("SwapFree")];
    const used = total - free;
    return dict({ total, used, free, percent: percent(used, total), sin: moved("pswpin"), sout: moved("pswpout") });
  },
});

export const total_physical_memory = defineFunction({
  doc: "The size of the memory, in bytes.",
  args: {},
  run: () => memoryReader()("MemTotal"),
});

export const disk_partitions = defineFunction({
  doc: "The mounted file systems that live on a device.",
  args: { all: arg.boolean("Include the others, such as proc and tmpfs.").default(false) },
  run({ all }) {
    const onDevices = kernel.deviceFileSystems();
    return activeMounts()
      .filter(({ fstype, device }) => all || (onDevices.has(fstype) && device !== "none"))
      .map(({ device, path, fstype, opts, superopts }) =>
        dict({
          device: device === "none" ? "" : device,
          mountpoint: path,
          fstype,
          // Both lists start with `rw` or `ro`.
          opts: [superopts[0] === "ro" ? "ro" : opts[0], ...opts.slice(1), ...superopts.slice(1)].join(","),
        }),
      );
  },
});

export const disk_usage = defineFunction({
  doc: "The use of the file system that holds a path, in bytes. What is reserved for root does not count as free.",
  example: "/home",
  args: { path: arg.absolutePath("The path.") },
  run({ path }) {
    const { total, used, available } = spaceAt(path);
    return dict({ total, used, free: available, percent: percent(used, used + available) });
  },
});

export const boot_time = defineFunction({
  doc: "When the host started, in seconds since 1970.",
  example: "'%Y-%m-%d'",
  args: { time_format: arg.string("A strftime format, to have the local time as text.").optional() },
  run: ({ time_format }) => (time_format ? strftime(time_format, kernel.bootTime()) : kernel.bootTime()),
});
