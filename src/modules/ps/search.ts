// Finding processes, and signalling them.
import { constants } from "node:os";
import { defineFunction } from "../../declare/function.ts";
import { compileRegex } from "../../formats/regex/index.ts";
import { uidOf } from "../../host/accounts.ts";
import { allProcesses, processIds, signalProcess } from "../../host/process-table.ts";
import { arg } from "../../value/arg.ts";
import { ArgumentFailure } from "../../value/failure.ts";
import { dict } from "../../value/value.ts";
import { listedProcesses } from "./listing.ts";

const PID_MAX = 2 ** 31 - 1;
const SIGNAL_MAX = 64;

const pattern = arg.string("Text that the program's name holds.");
const user = arg.string("Only this user's processes.").optional();
const full = arg.boolean("Look in the whole command line.").default(false);
const signal = arg.integer("The signal's number.", 0, SIGNAL_MAX).default(constants.signals.SIGTERM);

/** Never the process that asks, whose own command line may hold the pattern. */
function matching(args: { user: string | undefined; full: boolean }, fits: (text: string) => boolean): number[] {
  const owner = args.user === undefined ? undefined : uidOf(args.user);
  return allProcesses()
    .filter(({ pid, uid }) => pid !== process.pid && (args.user === undefined || uid === owner))
    .filter(({ name, argv }) => fits(args.full ? argv.join(" ") : name))
    .map(({ pid }) => pid);
}

export const get_pid_list = defineFunction({ doc: "The ids of all processes.", args: {}, run: processIds });

export const pgrep = defineFunction({
  doc: "The ids of the processes that match, or None.",
  example: "nginx user=www-data",
  args: { pattern, user, full, pattern_is_regex: arg.boolean("`pattern` is a regular expression.").default(false) },
  run(args) {
    const regex = args.pattern_is_regex ? compileRegex(args.pattern) : undefined;
    const found = matching(args, (text) => (regex ? regex.search(text) !== null : text.includes(args.pattern)));
    return found.length > 0 ? found : null;
  },
});

export const pkill = defineFunction({
  doc: "Signal the processes that match. Return their ids under `killed`, or None.",
  example: "nginx signal=1",
  args: { pattern, user, signal, full },
  run(args) {
    if (args.pattern.trim() === "") throw new ArgumentFailure("'pattern' is blank, which would match any process.");
    const found = matching(args, (text) => text.includes(args.pattern));
    const killed = found.filter((pid) => signalProcess(pid, args.signal));
    return killed.length > 0 ? dict({ killed }) : null;
  },
});

export const kill_pid = defineFunction({
  doc: "Signal one process. Return False if there is none with the id.",
  example: "2000 signal=9",
  // To the kernel, zero and below mean whole groups of processes.
  args: { pid: arg.integer("The process's id.", 1, PID_MAX), signal },
  run: (args) => signalProcess(args.pid, args.signal),
});

export const psaux = defineFunction({
  doc: "The pattern, the lines of `ps aux` that match it, and their count.",
  example: "www-data.+nginx",
  args: { name: arg.string("A regular expression.") },
  run({ name }) {
    const lines = listedProcesses("auxww", name, "ps.psaux");
    return [name, lines, `${lines.length} occurrence(s).`];
  },
});
