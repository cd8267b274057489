// The process of a runner's job. It outlives a restart of the master, and leaves its return in the master's spool.
import { masterConfig } from "../../config/master.ts";
import { fromArgList } from "../../formats/call.ts";
import { journalFolder } from "../../jobs/files.ts";
import { encodeReturn, type Performed } from "../../jobs/perform.ts";
import { expiry, jobLog, readJob, reporterFor, spool } from "../../jobs/process.ts";
import type { RunnerContext } from "../../runners/declare.ts";
import { callRunner, unattendedContext } from "../../runners/execute.ts";
import { runnerNamed } from "../../runners/extensions.ts";
import { explain, Failure } from "../../value/failure.ts";
import { lookupPath } from "../../value/path.ts";
import type { Dict } from "../../value/value.ts";
import { BlockingMaster } from "../../wire/blocking-master.ts";
import { MasterClient } from "../../wire/master-client.ts";

const OUTPUT_MS_MAX = 1000;

export async function runRunnerJob(): Promise<void> {
  const { order, call, options } = readJob();
  const { jid } = order;
  // The command's `--timeout`.
  const timeout = lookupPath(call, "metadata:runner_timeout");
  const config = masterConfig(timeout === undefined ? options : new Map(options).set("timeout", timeout));
  const folder = journalFolder(config.data_dir);
  const log = jobLog(config.log_level);
  const operator = new BlockingMaster(config.sock_dir, jid);
  function sendOutput(text: string): void {
    try {
      operator.ask("runners.output", { jid }, Buffer.from(text), OUTPUT_MS_MAX);
    } catch (error) {
      if (!(error instanceof Failure)) throw error;
    }
  }
  using master = new MasterClient(config.sock_dir, jid);
  const context = unattendedContext({
    config,
    master,
    log,
    isStored: true,
    job: reporterFor(order, folder, sendOutput),
    notice: (text) => sendOutput(`${text}\n`),
  });
  spool(folder, jid, expiry(order) ?? (await perform(order.fun, call, context)));
}

async function perform(fun: string, call: Dict, context: RunnerContext): Promise<Performed> {
  try {
    const name = fun.replace(/^runner\./, "");
    const runner = runnerNamed(context.config, name);
    const value = (await callRunner(name, runner, fromArgList(call.get("arg")), context)) ?? null;
    return encodeReturn({ value, retcode: context.retcode || context.job.retcode, outputter: context.outputter });
  } catch (error) {
    return encodeReturn({ value: `ERROR: ${explain(error)}`, retcode: 1, outputter: "nested" });
  }
}
