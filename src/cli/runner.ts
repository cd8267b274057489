// `saltbox runner`: runs one of the master's runners.
import { isatty } from "node:tty";
import { type MasterConfig, masterKeys } from "../config/master.ts";
import { describe } from "../declare/describe.ts";
import { parseCall } from "../formats/call.ts";
import { Logger } from "../host/log.ts";
import type { RunnerContext } from "../runners/declare.ts";
import { callRunner, checkArguments } from "../runners/execute.ts";
import { allRunnerNames, runnerNamed } from "../runners/extensions.ts";
import { jobFunOf } from "../runners/registry.ts";
import { MasterClient } from "../wire/master-client.ts";
import { defineCommand, flag, type Invocation, UsageFailure } from "./flags.ts";
import { createPrinter } from "./output/index.ts";
import { authFlags, runFlags } from "./run-flags.ts";
import { attendJob, streamPrinter } from "./run-job.ts";
import { RunReport } from "./run-report.ts";
import { runAsJob } from "./runner-job.ts";
import { loadConfig } from "./settings.ts";
import { configFlags, loggingFlags, outputFlags } from "./shared-flags.ts";
import { printLine, printNotice, STDERR } from "./stdio.ts";

const { timeout, noParse, async, follow } = runFlags;
const doc = flag.switch("-d, --doc, --documentation", "Print the documentation of runners whose names start as given.");
const sharedFlags = { timeout, doc, noParse, async, follow, ...outputFlags, ...configFlags, ...loggingFlags };

export default defineCommand({
  summary: "Run a function on the master, such as a look-up of jobs.",
  usage: "RUNNER [ARGUMENT...] [NAME=VALUE...]",
  flags: {
    ...sharedFlags,
    quiet: flag.switch("--quiet", "Print no result.").sets("output", "quiet"),
    skipGrains: flag.switch("--skip-grains", "Does nothing: grains are collected only when they are read."),
    ...authFlags,
  },
  examples: [
    ["jobs.status 20260101120000000000", "Show each host's status for that job, with its cause."],
    ["jobs.list_jobs search_function='state.*'", "List the state runs in the store."],
    ["manage.status", "List the minions that are up and those that are down."],
    ["wheel.key.accept web1", "Run a wheel function."],
    ["--doc jobs", "Describe the runners about jobs."],
  ],
  run: (invocation) => runRunner(invocation),
});

export async function runRunner(invocation: Invocation<typeof sharedFlags>): Promise<number> {
  const { flags, words } = invocation;
  const [name, ...args] = words;
  if (!flags.doc && name === undefined)
    throw new UsageFailure("Name a runner, such as jobs.list_jobs; --doc describes them all.");
  const { config } = loadConfig("master", masterKeys, invocation);
  if (flags.doc || name === undefined) return printDocs(config, name ?? "");
  const runner = runnerNamed(config, name);
  const printer = createPrinter(config);
  using master = new MasterClient(config.sock_dir);
  const given = parseCall(name, args, flags.noParse);
  if (flags.async || !runner.isDirect) {
    checkArguments(name, runner, given);
    const timeout = flags.timeout === undefined ? undefined : config.timeout;
    return runAsJob(master, jobFunOf(name), given, printer, { ...flags, timeout, isQuiet: config.output === "quiet" });
  }
  const context: RunnerContext = {
    config,
    master,
    job: { jid: "", isFollowed: false, retcode: 0, output() {}, stateFinished() {} },
    log: new Logger(config.log_level ?? "warning", config.log_format),
    retcode: 0,
    outputter: undefined,
    printLine: (text) => printer.printText(printer.style.safe(text)),
    notice: printNotice,
    async attend(jid) {
      const report = new RunReport(streamPrinter(config), {});
      const attendance = {
        timeoutMs: config.timeout * 1000,
        showsProgress: isatty(STDERR),
        onResult: report.add.bind(report),
      };
      return (await attendJob(master, jid, attendance)) && report.finish() === 0;
    },
  };
  const value = await callRunner(name, runner, given, context);
  if (value !== undefined) printer.print(value, { outputter: context.outputter ?? "nested" });
  return context.retcode;
}

function printDocs(config: MasterConfig, prefix: string): number {
  const names = allRunnerNames(config).filter((name) => name.startsWith(prefix));
  // Looking a name up says why it is not there.
  for (const name of names.length > 0 ? names : [prefix])
    printLine(`${name}:\n${describe(runnerNamed(config, name), `saltbox runner ${name}`)}`);
  return 0;
}
