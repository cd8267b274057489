// The context that one state, or one of its conditions, runs in.
import { declares } from "../../declare/bind.ts";
import type { JobReporter, Registry } from "../../declare/context.ts";

/** A job with a return code of its own, so that a failed command inside a state does not fail the whole run. */
export const innerJob = (job: JobReporter): JobReporter => ({
  jid: job.jid,
  isFollowed: job.isFollowed,
  retcode: 0,
  output: (text) => job.output(text),
  stateFinished: (tag, result) => job.stateFinished(tag, result),
});

/** A job that nobody follows and that keeps no journal. */
export const silentJob = (jid: string): JobReporter => ({
  jid,
  isFollowed: false,
  retcode: 0,
  output: () => undefined,
  stateFinished: () => undefined,
});

/** Makes `user` the default for each function that takes `runas`. */
export const registryRunningAs = (registry: Registry, user: string): Registry => ({
  ...registry,
  findFunction(name) {
    const definition = registry.findFunction(name);
    if (!definition || !declares(definition.args, "runas")) return definition;
    const position = Object.keys(definition.args).indexOf("runas");
    return {
      ...definition,
      call(positional, keywords, context) {
        const isGiven = position < positional.length || (keywords.get("runas") ?? null) !== null;
        return definition.call(positional, isGiven ? keywords : new Map(keywords).set("runas", user), context);
      },
    };
  },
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
