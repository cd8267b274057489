// `saltbox runner`: runs one of the master's runners.

import { isatty } from "node:tty";
import type { MasterConfig } from "../../config/master.ts";
import { silentJob } from "../../declare/context.ts";
import { describe } from "../../declare/describe.ts";
import { parseCall } from "../../formats/call.ts";
import { Logger } from "../../host/log.ts";
import type { RunnerContext } from "../../runners/declare.ts";
import { callRunner, checkArguments } from "../../runners/execute.ts";
import { allRunnerNames, runnerNamed } from "../../runners/extensions.ts";
import { findRunner, jobFunOf, runnerNames } from "../../runners/registry.ts";
import { operatorConfig, reachMaster, urlOf } from "../connect.ts";
import { defineCommand, flag, type Invocation, UsageFailure } from "../flags.ts";
import { createPrinter } from "../output/index.ts";
import { attendJob, streamPrinter } from "../run-job.ts";
import { runAsJob } from "../runner-job.ts";
import { configFlags, loggingFlags, outputFlags } from "../shared-flags.ts";
import { printLine, printNotice, STDERR } from "../stdio.ts";
import { remoteFlags, runFlags } from "./run-flags.ts";
import { RunReport } from "./run-report.ts";

const { timeout, noParse, async, follow } = runFlags;
const doc = flag.switch("-d, --doc, --documentation", "Print the documentation of runners whose names start as given.");
const sharedFlags = {
  timeout,
  doc,
  noParse,
  async,
  follow,
  ...remoteFlags,
  ...outputFlags,
  ...configFlags,
  ...loggingFlags,
};

export default defineCommand({
  summary: "Run a function on the master, such as a look-up of jobs.",
  usage: "RUNNER [ARGUMENT...] [NAME=VALUE...]",
  flags: {
    ...sharedFlags,
    quiet: flag.switch("--quiet", "Print no result.").sets("output", "quiet"),
    skipGrains: flag.switch("--skip-grains", "Does nothing: grains are collected only when they are read."),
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

/** These only print what the master streams, and it gives each caller no more than they may see. */
const STREAMING = ["state.event", "jobs.watch"];

export async function runRunner(invocation: Invocation<typeof sharedFlags>): Promise<number> {
  const { flags, words } = invocation;
  const [name, ...args] = words;
  if (!flags.doc && name === undefined)
    throw new UsageFailure("Name a runner, such as jobs.list_jobs; --doc describes them all.");
  const config = operatorConfig(invocation);
  if (flags.doc || name === undefined) return printDocs(config, name ?? "", urlOf(flags) !== undefined);
  const printer = createPrinter(config);
  const given = parseCall(name, args, flags.noParse);
  await using access = await reachMaster(config, flags);
  const { master, isOwner } = access;
  // Anybody else's runner needs the master's files, and is allowed by the master alone.
  const runner = isOwner ? runnerNamed(config, name) : STREAMING.includes(name) ? findRunner(name) : undefined;
  if (flags.async || !runner?.isDirect) {
    if (runner) checkArguments(name, runner, given);
    const timeout = flags.timeout === undefined ? undefined : config.timeout;
    // Its notices are a job's live output.
    const follow = flags.follow || (!isOwner && findRunner(name)?.isDirect === true);
    const isQuiet = config.output === "quiet";
    return await runAsJob(master, jobFunOf(name), given, printer, { async: flags.async, follow, timeout, isQuiet });
  }
  const context: RunnerContext = {
    config,
    master,
    job: silentJob(""),
    log: new Logger(config.log_level ?? "warning", config.log_format),
    retcode: 0,
    outputter: undefined,
    printLine: printer.printText,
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

function printDocs(config: MasterConfig, prefix: string, isRemote: boolean): number {
  const names = (isRemote ? runnerNames() : allRunnerNames(config)).filter((name) => name.startsWith(prefix));
  // Looking a name up says why it is not there.
  for (const name of names.length > 0 ? names : [prefix])
    printLine(`${name}:\n${describe(runnerNamed(config, name), `saltbox runner ${name}`)}`);
  return 0;
}
