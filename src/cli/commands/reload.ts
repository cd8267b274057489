// What a daemon does on SIGHUP.
import type { Reloader } from "../../config/reloads.ts";
import type { DaemonLog, LogTargets } from "../../host/daemon-log.ts";
import { explain } from "../../value/failure.ts";
import { openLogFile } from "../settings.ts";
import type { DaemonConfig } from "./daemon.ts";

export function openLogTargets({ log_level: level = "info", log_file, log_level_logfile }: DaemonConfig): LogTargets {
  const file = log_file === undefined ? undefined : { fd: openLogFile(log_file), level: log_level_logfile ?? level };
  return { level, file };
}

/** What it gives says whether the configuration was taken. `warned` is what the start has already logged. */
export function reloadAction<Config extends DaemonConfig>(
  config: Config,
  reloader: Reloader<Config>,
  daemonLog: DaemonLog,
  warned: readonly string[],
): () => boolean {
  const log = daemonLog.logger;
  let known = new Set(warned);

  function prepare() {
    const { keys, options, warnings } = config.readAgain();
    const plan = reloader.plan(keys, options);
    return { ...plan, warnings, targets: openLogTargets(plan.next) };
  }

  function refuse(error: unknown): false {
    try {
      daemonLog.moveTo(openLogTargets(config));
    } catch (trouble) {
      log.error(`The log stays in the file that was open. ${explain(trouble)}`);
    }
    log.error(`The configuration is refused, and the old settings stay. ${explain(error)}`);
    return false;
  }

  return () => {
    let prepared: ReturnType<typeof prepare>;
    try {
      prepared = prepare();
    } catch (error) {
      return refuse(error);
    }
    const { targets, commit, kept, changed, warnings } = prepared;
    daemonLog.moveTo(targets);
    commit();
    if (kept.length > 0) log.warning(`These settings keep their old values until a restart: ${kept.join(", ")}.`);
    for (const warning of warnings) if (!known.has(warning)) log.warning(warning);
    known = new Set(warnings);
    log.info("Reloaded the configuration.", { changed: [...changed].join(" ") || undefined });
    return true;
  };
}
