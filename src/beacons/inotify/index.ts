// The `inotify` beacon.
import { limits } from "../../config/limits.ts";
import { Inotify } from "../../host/inotify.ts";
import { arg } from "../../value/arg.ts";
import { errorCode, Failure } from "../../value/failure.ts";
import { type Kind, readEach, readOptions, type WatchParts } from "../kind.ts";
import { Batch } from "./batch.ts";
import { type Rule, readRule } from "./rules.ts";
import { StateRuns } from "./state-runs.ts";
import { Target, type TargetParts } from "./target.ts";

const OPTIONS = {
  files: arg.dict("Options by path."),
  coalesce: arg.boolean("Send equal changes that come together as one event.").default(false),
};

/** The path is not there, for now. */
const ABSENT = ["ENOENT", "ENOTDIR", "ELOOP"];

export const inotify: Kind = (options) => {
  const { files, coalesce } = readOptions(OPTIONS, options);
  const rules = readEach("file", files, readRule);
  return { watch: (parts) => watch(rules, coalesce, parts) };
};

function open(onOverflow: () => void): Inotify {
  try {
    return new Inotify(onOverflow);
  } catch (error) {
    if (errorCode(error) !== "EMFILE") throw error;
    throw new Failure("The kernel has no inotify instance left. Raise fs.inotify.max_user_instances.");
  }
}

function watch(rules: readonly Rule[], coalesce: boolean, parts: WatchParts): Disposable {
  const { intervalMs, stateRunsIn, send, warn, during } = parts;
  using held = new DisposableStack();
  const kernel = held.use(open(() => during(onOverflow)));
  const batch = held.adopt(new Batch(coalesce, intervalMs, send), (pending) => pending.cancel());
  const runs = stateRunsIn === undefined ? undefined : new StateRuns(kernel, stateRunsIn);

  const subscribe: TargetParts["subscribe"] = (path, mask, listener) => {
    try {
      const subscription = kernel.subscribe(path, mask, listener);
      if (kernel.watchCount <= limits.beaconWatchesMax) return subscription;
      subscription.cancel();
      warn(`Some folders are not watched: a beacon takes at most ${limits.beaconWatchesMax}.`);
    } catch (error) {
      const code = errorCode(error);
      if (code === undefined) throw error;
      if (code === "ENOSPC") warn("Some paths are not watched. Raise fs.inotify.max_user_watches.");
      else if (!ABSENT.includes(code)) warn(`Cannot watch ${path} (${code}).`);
    }
    return undefined;
  };
  const isMuted = () => runs?.isAnyInProgress ?? false;
  const targets = rules.map((rule) => new Target(rule, { batch, subscribe, isMuted, during }));

  function onOverflow(): void {
    warn("Changes were lost, since the kernel's queue was full. Raise fs.inotify.max_queued_events, or watch less.");
    for (const target of targets) target.overflowed();
    runs?.look();
  }

  runs?.look();
  for (const target of targets) target.look();
  return held.move();
}
