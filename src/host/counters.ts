// The kernel's running figures for processors, memory, disks and the network.
import { systemRows, systemText } from "./system-file.ts";

/** The unit of processor time in /proc, on every architecture that we run on. */
export const TICKS_PER_SECOND = 100;

/** In the kernel's order. The last two are counted in `user` and `nice` as well. */
export const CPU_STATES = "user nice system idle iowait irq softirq steal guest guest_nice".split(" ");

/** The `name: text` lines of a file. Of lines with the same name, the last counts. */
export const labelledLines = (path: string): Map<string, string> =>
  new Map(
    Array.from((systemText(path) ?? "").matchAll(/^([^:\n]+):(.*)$/gm), ([, name = "", text = ""]) => [
      name.trim(),
      text.trim(),
    ]),
  );

/** For a line such as `MemFree: 12 kB`. One that is missing counts as zero. */
export const bytesIn = (lines: ReadonlyMap<string, string>, name: string): number =>
  Number.parseInt(lines.get(name) ?? "0", 10) * 1024;

const namedRows = (path: string): Map<string, string[]> =>
  new Map(systemRows(path).map(([name = "", ...figures]) => [name, figures]));

export const kernelVersion = (): string => systemText("/proc/version") ?? "";
export const processorFacts = () => labelledLines("/proc/cpuinfo");
export const memoryFacts = () => labelledLines("/proc/meminfo");
export const activityCounters = () => namedRows("/proc/stat");
export const pagingCounters = () => namedRows("/proc/vmstat");
export const diskCounters = () => systemRows("/proc/diskstats");
export const loadAverages = (): number[] => (systemRows("/proc/loadavg")[0] ?? []).slice(0, 3).map(Number);
export const secondsUp = (): number => Number(systemRows("/proc/uptime")[0]?.[0]);
export const bootTime = (): number => Number(activityCounters().get("btime")?.[0]);

export const interfaceCounters = (): [name: string, figures: string[]][] =>
  Array.from(labelledLines("/proc/net/dev"), ([name, figures]) => [name, figures.split(/\s+/)]);

/** Each protocol has a line of names, then a line of figures. */
export const protocolCounters = () =>
  systemRows("/proc/net/netstat").flatMap(([label = "", ...figures], index, rows) =>
    index % 2 === 1 ? { protocol: label.slice(0, -1), names: rows[index - 1]?.slice(1) ?? [], figures } : [],
  );

/** The ticks spent in each of `CPU_STATES`: a row for each processor, or one for all together. */
export const cpuTicks = (perCpu: boolean): number[][] =>
  [...activityCounters()]
    .filter(([name]) => (perCpu ? /^cpu\d/.test(name) : name === "cpu"))
    .map(([, figures]) => figures.map(Number));

/** The types of file system that live on a device. The kernel does not count ZFS among them. */
export const deviceFileSystems = (): Set<string> =>
  new Set(["zfs", ...systemRows("/proc/filesystems").flatMap((row) => (row.length === 1 ? row : []))]);
