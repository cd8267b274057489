// `saltbox runner`: runs one of the master's runners.
import { isatty } from "node:tty";
import { masterKeys } from "../config/master.ts";
import { describe } from "../declare/describe.ts";
import { UnknownFunction } from "../declare/function.ts";
import { parseCall } from "../formats/call.ts";
import { Logger } from "../host/log.ts";
import type { RunnerContext } from "../runners/declare.ts";
import { callRunner } from "../runners/execute.ts";
import { findRunner, jobFunOf, runnerNames } from "../runners/registry.ts";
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
    skipGrains: flag.switch("--skip-grains", "Collect no grains, as no runner does."),
    ...authFlags,
  },
  examples: [
    ["jobs.status 20260101120000000000", "Show each host's status for that job, with its cause."],
    ["jobs.list_jobs search_function='state.*'", "List the state runs in the store."],
    ["manage.status", "List the minions that are up and those that are down."],
    ["--doc jobs", "Describe the runners about jobs."],
  ],
  run: (invocation) => runRunner(invocation),
});

export async function runRunner(invocation: Invocation<typeof sharedFlags>): Promise<number> {
  const { flags, words } = invocation;
  const [name, ...args] = words;
  if (flags.doc) return printDocs(name ?? "");
  if (name === undefined) throw new UsageFailure("Name a runner, such as jobs.list_jobs; --doc describes them all.");
  const runner = findRunner(name);
  if (!runner) throw new UnknownFunction(name, runnerNames());
  const { config } = loadConfig("master", masterKeys, invocation);
  const printer = createPrinter(config);
  using master = new MasterClient(config.sock_dir);
  const given = parseCall(name, args, flags.noParse);
  if (flags.async || !runner.isDirect) return runAsJob(master, jobFunOf(name), given, printer, flags);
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

function printDocs(prefix: string): number {
  const names = runnerNames().filter((name) => name.startsWith(prefix));
  if (names.length === 0) throw new UnknownFunction(prefix, runnerNames());
  for (const name of names) {
    const runner = findRunner(name);
    if (runner) printLine(`${name}:\n${describe(runner, `saltbox runner ${name}`)}`);
  }
  return 0;
}
