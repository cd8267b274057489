// Picks the command from the name that the binary was started under, or from its first word, and runs it.
import { explain } from "../value/failure.ts";
import { suggestion } from "../value/suggest.ts";
import { type Command, infoFlags, UsageFailure } from "./flags.ts";
import { type CommandLine, readFlags, splitCommandLine } from "./parse.ts";
import { printLine, printNotice } from "./stdio.ts";

interface Entry {
  readonly load: () => { readonly default: Command };
  /** Started under this name, the binary is this command. */
  readonly saltName?: string;
  /** SIGHUP must not end it, from the first moment. */
  readonly isDaemon?: boolean;
  /** For saltbox's own use, and left out of help. */
  readonly isHidden?: boolean;
}

export const commands: ReadonlyMap<string, Entry> = new Map<string, Entry>([
  // One line a command, in the order that help lists them. Each file's default export is its `defineCommand`.
  ["master", { saltName: "salt-master", isDaemon: true, load: () => require("./commands/master.ts") }],
  ["minion", { saltName: "salt-minion", isDaemon: true, load: () => require("./commands/minion.ts") }],
  ["key", { saltName: "salt-key", load: () => require("./commands/key.ts") }],
  ["run", { saltName: "salt", load: () => require("./commands/run.ts") }],
  ["runner", { saltName: "salt-run", load: () => require("./commands/runner.ts") }],
  ["status", { load: () => require("./commands/status.ts") }],
  ["call", { saltName: "salt-call", load: () => require("./commands/call.ts") }],
  ["blocking-task", { isHidden: true, load: () => require("./hidden/blocking-task.ts") }],
  ["cp", { saltName: "salt-cp", load: () => require("./commands/cp.ts") }],
  ["lint", { load: () => require("./commands/lint.ts") }],
  ["types", { load: () => require("./commands/types.ts") }],
  ["token", { load: () => require("./commands/token.ts") }],
  ["install", { load: () => require("./commands/install.ts") }],
  ["uninstall", { load: () => require("./commands/uninstall.ts") }],
  ["doctor", { load: () => require("./commands/doctor.ts") }],
  ["backup", { load: () => require("./commands/backup.ts") }],
  ["restore", { load: () => require("./commands/restore.ts") }],
  ["store", { load: () => require("./commands/store.ts") }],
  ["migrate", { load: () => require("./commands/migrate.ts") }],
  ["completion", { load: () => require("./commands/completion.ts") }],
  ["man", { load: () => require("./commands/man.ts") }],
  ["complete", { isHidden: true, load: () => ({ default: require("./commands/completion.ts").complete }) }],
  ["upgrade-guard", { isHidden: true, load: () => require("./hidden/upgrade-guard.ts") }],
  ["move-minion", { isHidden: true, load: () => require("./hidden/move-minion.ts") }],
  ["parallel-state", { isHidden: true, load: () => require("./hidden/parallel-state.ts") }],
  ["job", { isHidden: true, load: () => require("./hidden/children.ts").job }],
  ["runner-job", { isHidden: true, load: () => require("./hidden/children.ts").runnerJob }],
  ["look-up", { isHidden: true, load: () => require("./hidden/children.ts").lookUp }],
  ["beacons", { isHidden: true, load: () => require("./hidden/beacons.ts") }],
  ["returners", { isHidden: true, load: () => require("./hidden/returners.ts") }],
  ["worker", { isHidden: true, load: () => require("./hidden/children.ts").worker }],
  ["target-worker", { isHidden: true, load: () => require("./hidden/children.ts").targetWorker }],
  ["api", { isHidden: true, load: () => require("./hidden/children.ts").api }],
  ["api-look-up", { isHidden: true, load: () => require("./hidden/children.ts").apiLookUp }],
  ["relay", { isHidden: true, load: () => require("./hidden/children.ts").relay }],
]);

export const listedCommands = () => [...commands].filter(([, entry]) => !entry.isHidden);

const PROGRAM = "saltbox";

/** `EX_USAGE`, as in Salt. */
const STATUS_USAGE = 64;

const help = (): typeof import("./help.ts") => require("./help.ts");

/** Returns the exit status, with all output written. */
export async function runCommandLine(argv0: string, words: readonly string[]): Promise<number> {
  const { name, entry, args } = chooseCommand(argv0, words);
  if (entry?.isDaemon) (require("../host/hang-up.ts") as typeof import("../host/hang-up.ts")).holdHangUps();
  try {
    return await (entry ? runCommand(name, entry.load().default, args) : runWithoutCommand(args));
  } catch (error) {
    const isUsage = error instanceof UsageFailure;
    printNotice(`${name}: ${explain(error)}${isUsage ? ` See '${name} --help'.` : ""}`);
    return isUsage ? STATUS_USAGE : 1;
  }
}

export function chooseCommand(argv0: string, words: readonly string[]) {
  const program = argv0.slice(argv0.lastIndexOf("/") + 1);
  for (const entry of commands.values()) if (entry.saltName === program) return { name: program, entry, args: words };
  const [first = "", ...rest] = words;
  const entry = commands.get(first);
  return entry ? { name: `${PROGRAM} ${first}`, entry, args: rest } : { name: PROGRAM, entry, args: words };
}

function runCommand(name: string, command: Command, args: readonly string[]): number | Promise<number> {
  const line = splitCommandLine([...Object.values(infoFlags), ...Object.values(command.flags)], args);
  if (printInfo(name, line, () => help().commandHelp(name, command))) return 0;
  const [extra] = line.words;
  if (command.usage === undefined && extra !== undefined) throw new UsageFailure(`'${extra}' is not a flag.`);
  return command.run({ name, words: line.words, ...readFlags(command.flags, line) });
}

function runWithoutCommand(args: readonly string[]): number {
  const listed = listedCommands();
  const overview = () =>
    help().programHelp(listed.map(([word, entry]) => ({ word, ...entry, ...entry.load().default })));
  const [first, topic = ""] = args;
  if (first === undefined) {
    printNotice(overview());
    return STATUS_USAGE;
  }
  if (first === "help") {
    const entry = commands.get(topic);
    printLine(entry ? help().commandHelp(`${PROGRAM} ${topic}`, entry.load().default) : overview());
    return 0;
  }
  if (!first.startsWith("-")) {
    const known = listed.map(([word]) => word);
    throw new UsageFailure(`There is no command '${first}'.${suggestion(first, known)}`);
  }
  if (args.length === 1 && printInfo(PROGRAM, splitCommandLine(Object.values(infoFlags), args), overview)) return 0;
  throw new UsageFailure(`The command comes first, before '${first}'.`);
}

/** Answers `--help` and the version flags, if one was typed. */
function printInfo(name: string, line: CommandLine, helpText: () => string): boolean {
  const { flags } = readFlags(infoFlags, line);
  if (flags.help) printLine(helpText());
  else if (flags.version) printLine(help().versionLine(name));
  else if (flags.versionsReport) printLine(help().versionsReport());
  return flags.help || flags.version || flags.versionsReport;
}
