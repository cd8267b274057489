// Tells a host that a step was meant to restart from one that it lost.
import type { RequiredState, StateContext } from "../../declare/state.ts";
import { fromArgList } from "../../formats/call.ts";
import { fnmatch } from "../../formats/fnmatch.ts";
import { SALT_JOURNAL } from "../../store/records.ts";
import { str } from "../../value/repr.ts";
import { type Dict, dict, itemsOf, type Value } from "../../value/value.ts";
import type { HostAnswer } from "../../wire/blocking-master.ts";

const textsOf = (value: Value | undefined): string[] => (itemsOf(value) ?? (value ? [value] : [])).map(str);

/** The hosts whose start the orchestration waits for before it sends another job. */
export function awaitedStarts(upcoming: readonly RequiredState[]): ReadonlySet<string> {
  const ids = new Set<string>();
  for (const { module, fun, name, args } of upcoming) {
    if (module !== "salt") continue;
    if (fun === "state" || fun === "function") break;
    if (fun !== "wait_for_event") continue;
    const isStartOf = (id: string) => name === "minion_start" || fnmatch(`salt/minion/${id}/start`, name);
    for (const id of textsOf(args.get("id_list")).filter(isStartOf)) ids.add(id);
  }
  return ids;
}

const REBOOT_COMMAND =
  /^(?:(?:sudo|exec|nohup) )*(?:\S*\/)?(?:reboot|shutdown(?: \S+)* (?:-r|--reboot)|systemctl(?: -\S+)* (?:reboot|kexec)|init 6)(?: |$)/;

export function isRebootCall(fun: string, argList: Value[]): boolean {
  if (!fun.startsWith("cmd.")) return fun === "system.reboot";
  const { positional, keywords } = fromArgList(argList);
  const commands = str(positional[0] ?? keywords.get("cmd") ?? "").split(/[;&|()\n]/);
  return commands.some((command) => REBOOT_COMMAND.test(command.trim().replace(/\s+/g, " ")));
}

interface Expectation {
  /** What the step says, if anything. */
  readonly reboots: boolean | undefined;
  readonly isReboot: boolean;
  readonly awaitedStarts: ReadonlySet<string>;
}

/** A job that died under a link that held may have simply crashed. That passes only if a wait will tell. */
export function wentDownAsExpected({ host, wasAway }: HostAnswer, expected: Expectation): boolean {
  const isAwaited = expected.awaitedStarts.has(host.minion);
  if (!(expected.reboots ?? (expected.isReboot || isAwaited))) return false;
  // A Salt minion goes down before it can be asked whether it has started.
  if (host.status === "unreachable") return host.startedAt !== undefined || host.journalId === SALT_JOURNAL;
  return host.status === "died" && (wasAway || isAwaited);
}

export const restartNote = (jid: string, ids: string[]): Dict | undefined =>
  ids.length > 0 ? dict({ restartedBy: jid, ids }) : undefined;

/** For each host that an earlier step restarted, the last job that did. */
export const lastRestarts = ({ notes }: StateContext): Map<string, string> =>
  new Map(
    notes.flatMap((note) => {
      const jid = note.get("restartedBy");
      return typeof jid === "string" ? textsOf(note.get("ids")).map((id) => [id, jid] as const) : [];
    }),
  );
