// Finds a salt-minion on this host.
import { systemText } from "./system-file.ts";

/** Empty once the process has ended. */
export const processFile = (pid: number, name: string): string => systemText(`/proc/${pid}/${name}`) ?? "";

/** Its program and its arguments, if the process is a salt-minion. */
export function saltCommand(pid: number): { program: string[]; rest: string[] } | undefined {
  const line = processFile(pid, "cmdline").replace(/\0+$/, "");
  // A process that has set its own title has spaces between its words.
  const words = line.split(line.includes("\0") ? "\0" : " ");
  const end = words.findIndex((word) => /(?:^|\/)salt-minion$/.test(word)) + 1;
  return end === 0 ? undefined : { program: words.slice(0, end), rest: words.slice(end) };
}

/** The file may be stale, and its number another program's by now. */
export function saltPid(pidFile: string): number | undefined {
  const pid = Number(systemText(pidFile));
  return pid > 0 && saltCommand(pid) ? pid : undefined;
}
