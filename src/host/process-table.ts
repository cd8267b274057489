// What /proc says of each process. Any of them may end while it is being read.
import { readlinkSync } from "node:fs";
import { basename } from "node:path";
import { errorCode, Failure } from "../value/failure.ts";
import { bytesIn, labelledLines, TICKS_PER_SECOND } from "./counters.ts";
import { systemFolder, systemText, unlessRefused } from "./system-file.ts";

/** The kernel cuts a program's name to this length. */
const NAME_LENGTH_MAX = 15;

export const processIds = (): number[] =>
  systemFolder("/proc")
    .filter((name) => /^\d+$/.test(name))
    .map(Number)
    .sort((a, b) => a - b);

export const processLink = (pid: number, name: string): string | undefined =>
  unlessRefused(() => readlinkSync(`/proc/${pid}/${name}`));

export const descriptorsOf = (pid: number): string[] => systemFolder(`/proc/${pid}/fd`);

export type RunningProcess = NonNullable<ReturnType<typeof findProcess>>;

export function findProcess(pid: number) {
  const stat = systemText(`/proc/${pid}/stat`);
  const status = labelledLines(`/proc/${pid}/status`);
  if (!stat || status.size === 0) return undefined;
  const nameEnd = stat.lastIndexOf(")");
  const fields = stat.slice(nameEnd + 2).split(" ");
  // Numbered as in proc(5), where the state is the third.
  const field = (number: number) => Number(fields[number - 3]);
  const seconds = (number: number) => field(number) / TICKS_PER_SECOND;
  const ids = (name: string) => (status.get(name) ?? "").split(/\s+/).map(Number);
  const bytes = (...names: string[]) => names.reduce((sum, name) => sum + bytesIn(status, name), 0);
  const words = (systemText(`/proc/${pid}/cmdline`) ?? "").replace(/\0+$/, "");
  const argv = words === "" ? [] : words.split("\0");
  const shortName = stat.slice(stat.indexOf("(") + 1, nameEnd);
  const program = basename(argv[0] ?? "");
  const [uid = 0, effectiveUid = 0] = ids("Uid");
  return {
    pid,
    parent: field(4),
    name: shortName.length === NAME_LENGTH_MAX && program.startsWith(shortName) ? program : shortName,
    argv,
    state: fields[0] ?? "",
    uid,
    effectiveUid,
    /** Real, effective and saved. */
    uids: ids("Uid").slice(0, 3),
    gids: ids("Gid").slice(0, 3),
    nice: field(19),
    threads: field(20),
    processor: field(39),
    secondsAfterBoot: seconds(22),
    cpu: {
      user: seconds(14),
      system: seconds(15),
      children_user: seconds(16),
      children_system: seconds(17),
      iowait: seconds(42),
    },
    /** As in /proc/PID/statm, where `lib` and `dirty` are always zero. */
    memory: {
      rss: bytes("VmRSS"),
      vms: bytes("VmSize"),
      shared: bytes("RssFile", "RssShmem"),
      text: bytes("VmExe"),
      lib: 0,
      data: bytes("VmData", "VmStk"),
      dirty: 0,
    },
  };
}

export const allProcesses = (): RunningProcess[] => processIds().flatMap((pid) => findProcess(pid) ?? []);

/** False if there is no such process. */
export function signalProcess(pid: number, signal: number): boolean {
  try {
    return process.kill(pid, signal);
  } catch (error) {
    if (errorCode(error) === "ESRCH") return false;
    throw new Failure(`Cannot send signal ${signal} to process ${pid} (${errorCode(error)}).`, { cause: error });
  }
}
