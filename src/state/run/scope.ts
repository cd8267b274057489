// The context that one state, or one of its conditions, runs in.
import { type Context, type JobReporter, silentJob } from "../../declare/context.ts";
import { Logger } from "../../host/log.ts";

/** A job with a return code of its own, so that a failed command inside a state does not fail the whole run. */
export const innerJob = (job: JobReporter): JobReporter => ({
  jid: job.jid,
  isFollowed: job.isFollowed,
  retcode: 0,
  output: (text) => job.output(text),
  stateFinished: (tag, result) => job.stateFinished(tag, result),
});

/** For `no_log`: nothing that the state does reaches the log, the journal or an operator who follows the job. */
export const silenced = (context: Context): Context => ({
  ...context,
  job: silentJob(context.job.jid),
  log: new Logger("quiet"),
});

export function withUmask<T>(umask: number | undefined, action: () => T): T {
  if (umask === undefined) return action();
  const previous = process.umask(umask);
  try {
    return action();
  } finally {
    process.umask(previous);
  }
}
