// `saltbox run`: sends a job to the master, and prints each host's result.
import { isatty } from "node:tty";
import { type MasterConfig, masterKeys } from "../../config/master.ts";
import { typeArgument } from "../../formats/arguments.ts";
import { functionsOf, parseCall, toArgList } from "../../formats/call.ts";
import { findRunner } from "../../runners/registry.ts";
import { encode } from "../../value/codec.ts";
import { dict, isDict, type Value } from "../../value/value.ts";
import { type JobRequest, submitJob } from "../../wire/follow-job.ts";
import type { MasterClient } from "../../wire/master-client.ts";
import { wordsByFunction } from "../compound.ts";
import { operatorConfig, reachMaster } from "../connect.ts";
import { defineCommand, type FlagValues, type Invocation, UsageFailure } from "../flags.ts";
import { createPrinter } from "../output/index.ts";
import { withStateFilter } from "../output/state-filter.ts";
import { attendJob, streamPrinter } from "../run-job.ts";
import { printLine, printNotice, STDERR } from "../stdio.ts";
import { NO_MATCH, readTarget, STATUS_NO_MATCH } from "../target-flags.ts";
import { runFlags } from "./run-flags.ts";
import { RunReport } from "./run-report.ts";

type Flags = FlagValues<typeof runFlags>;

export default defineCommand({
  summary: "Run a function on the minions that a target matches.",
  usage: "TARGET FUNCTION [ARGUMENT...] [NAME=VALUE...]",
  details:
    "Arguments are read as YAML. The command ends when every host's status is final, and waits for a running job " +
    "however long it takes. Ctrl-C leaves the job running. If the first word is a runner's name, that runner is run. " +
    "The exit status is 0 if every host succeeded, 1 if not, 2 if no host matched and 64 for a wrong command line.",
  flags: runFlags,
  examples: [
    ["'*' test.ping", "Ask every minion whether it is there."],
    ["-G os:Debian cmd.run 'apt-get update' --follow", "Run a command on Debian hosts, and watch its output."],
    ["'web*' state.apply nginx -b 1,25% --failhard", "Try one host, then a quarter at a time; stop at a failure."],
    ["'*' state.apply --deliver-within 2h --async", "Also reach the hosts that connect in the next two hours."],
    ["web1 test.ping,cmd.run , uptime", "Run two functions as one job. A comma parts their arguments too."],
    ["--url=https://master:8000 -a pam -T '*' test.ping", "Log in from another host, and keep the login."],
    ["--retry 20260101120000000000", "Run that job again where it did not succeed."],
  ],
  async run(invocation) {
    const { flags, words } = invocation;
    if (findRunner(words[0] ?? "")) return runAsRunner(invocation);
    const config = operatorConfig(invocation);
    const printer = (flags.static || flags.previewTarget ? createPrinter : streamPrinter)(
      withStateFilter(config, words),
    );
    await using access = await reachMaster(config, flags);
    const { master } = access;

    if (flags.previewTarget) {
      const minions = await matchedBy(master, flags, words);
      printer.print(minions);
      if (minions.length === 0) printNotice(NO_MATCH);
      return minions.length === 0 ? STATUS_NO_MATCH : 0;
    }
    const request = await jobRequest(master, config, flags, flags.doc ? docWords(words) : words);
    const { jid, fun } = await submitJob(master, request, printNotice);
    if (jid === undefined) {
      printNotice(flags.retry ? `No host of job ${flags.retry} has failed, so no job was made.` : NO_MATCH);
      return flags.retry ? 0 : STATUS_NO_MATCH;
    }
    if (flags.async) {
      printLine(`Executed command with job ID: ${jid}`);
      return 0;
    }
    if (flags.verbose) printNotice(`Executing job with jid ${jid}\n${"-".repeat(43)}\n`);
    else if (config.show_jid) printNotice(`jid: ${jid}`);

    const report = new RunReport(printer, {
      isStatic: flags.static,
      hidesMissing: flags.hideTimeout,
      isDocumentation: fun === "sys.doc" && !flags.static,
      hasSummary: config.cli_summary,
      hasStateSummary: flags.stateSummary,
      isVerbose: flags.verbose,
    });
    const showsProgress = flags.progress || isatty(STDERR);
    const onResult = report.add.bind(report);
    return (await attendJob(master, jid, { timeoutMs: request.timeoutMs, showsProgress, onResult }))
      ? report.finish()
      : 1;
  },
});

/** The flags that mean something to a runner as well. */
const RUNNER_GROUPS = ["Output", "Configuration", "Logging", "Another host's master"];

function runAsRunner(invocation: Invocation<typeof runFlags>): Promise<number> {
  for (const [key, { parts }] of Object.entries(runFlags)) {
    const isShared =
      RUNNER_GROUPS.includes(parts.group ?? "") || ["timeout", "doc", "noParse", "async", "follow"].includes(key);
    if (isShared || invocation.flags[key as keyof Flags] === parts.read(key, [])) continue;
    throw new UsageFailure(`'${parts.names.at(-1)}' does not apply to the runner ${invocation.words[0]}.`);
  }
  const { runRunner }: typeof import("./runner.ts") = require("./runner.ts");
  return runRunner(invocation);
}

/** As in Salt, `--doc` takes `[TARGET] [NAME]`. */
const docWords = (words: readonly string[]): string[] =>
  words.length < 2 ? ["*", "sys.doc", ...words] : [words[0] ?? "*", "sys.doc", ...words.slice(1)];

async function matchedBy(master: MasterClient, flags: Flags, [word]: readonly string[]): Promise<string[]> {
  if (word === undefined) throw new UsageFailure("Name a target, such as '*'.");
  const { minions, warnings } = (await master.call("targets.resolve", readTarget(flags, word))).result;
  for (const warning of warnings) printNotice(warning);
  return [...minions];
}

async function jobRequest(
  master: MasterClient,
  config: MasterConfig,
  flags: Flags,
  words: readonly string[],
): Promise<JobRequest> {
  const [word, fun, ...args] = words;
  const { retry, batchSafeLimit } = flags;
  if (retry && word !== undefined) throw new UsageFailure("--retry takes its hosts and its function from the job.");
  if (flags.async && flags.follow)
    throw new UsageFailure("--follow needs the command to stay, so it cannot go with --async.");
  if (retry && (flags.returner ?? flags.returnConfig ?? flags.returnKwargs) !== undefined)
    throw new UsageFailure("--retry takes its returners from the job.");
  const isTooMany =
    batchSafeLimit > 1 && !flags.batch && (await matchedBy(master, flags, words)).length >= batchSafeLimit;
  if (isTooMany)
    printNotice(`${batchSafeLimit} or more hosts match, so the job runs in a batch of ${flags.batchSafeSize}.`);
  const delivery = {
    timeoutMs: (config.timeout || masterKeys.timeout.read("timeout", null)) * 1000,
    deliverWithinMs: flags.deliverWithin,
    follow: flags.follow,
    subset: flags.subset,
    batch: batchOf(flags, isTooMany ? flags.batchSafeSize : flags.batch),
  };
  if (retry) return { ...delivery, jid: retry };
  if (word === undefined || fun === undefined)
    throw new UsageFailure("Name a target and a function, such as '*' test.ping.");
  const metadata = flags.metadata === undefined ? undefined : typeArgument(flags.metadata);
  const body = encode(dict({ arg: argListOf(fun, args, flags), metadata, ...returnerFields(flags) }));
  return { ...delivery, ...readTarget(flags, word), fun, body };
}

function returnerFields({ returner, returnConfig, returnKwargs }: Flags): Record<string, Value | undefined> {
  const kwargs = returnKwargs === undefined ? undefined : typeArgument(returnKwargs);
  if (kwargs !== undefined && !isDict(kwargs))
    throw new UsageFailure(`--return_kwargs must be a mapping, such as '{"level": "LOG_ERR"}'.`);
  return { ret: returner?.join(), ret_config: returnConfig, ret_kwargs: kwargs };
}

/** A compound command has one list for each of its functions. */
function argListOf(fun: string, words: readonly string[], { noParse, argsSeparator }: Flags): Value[] {
  const names = functionsOf(fun);
  if (names.includes("")) throw new UsageFailure(`'${fun}' lacks a function's name.`);
  if (names.length === 1) return toArgList(parseCall(fun, words, noParse));
  return wordsByFunction(names.length, words, argsSeparator).map((own, index) =>
    toArgList(parseCall(names[index] ?? "", own, noParse)),
  );
}

function batchOf(
  { batchWait, failhard, maxFailures, batchSafeLimit }: Flags,
  sizes: string | undefined,
): JobRequest["batch"] {
  if (sizes !== undefined) return { sizes, waitMs: (batchWait ?? 0) * 1000, failuresMax: failhard ? 1 : maxFailures };
  if (batchSafeLimit > 1 || (batchWait === undefined && !failhard && maxFailures === undefined)) return undefined;
  throw new UsageFailure("--batch-wait, --failhard and --max-failures need a batch size, such as -b 10%.");
}
