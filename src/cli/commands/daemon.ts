// What `saltbox master` and `saltbox minion` share: flags, a log that cannot block, reloads, and a clean stop.
import type { Configured } from "../../config/configure.ts";
import { Reloader, type Reloads } from "../../config/reloads.ts";
import { sharedKeys } from "../../config/shared.ts";
import type { Daemon } from "../../host/daemon.ts";
import { DaemonLog } from "../../host/daemon-log.ts";
import { handOver, handOverAsked } from "../../host/hand-over.ts";
import { onHangUp } from "../../host/hang-up.ts";
import { Notifier } from "../../host/notify.ts";
import type { ArgValues } from "../../value/arg.ts";
import { explain } from "../../value/failure.ts";
import { flag } from "../flags.ts";
import type { Rereadable } from "../settings.ts";
import { configFlags, loggingFlags } from "../shared-flags.ts";
import { openLogTargets, reloadAction } from "./reload.ts";

const keys = sharedKeys("master");
const SUPERVISED = "saltbox stays in the foreground; run it under a service manager.";

export const daemonFlags = {
  linkPort: flag.value("--link-port=PORT", keys.link_port).sets("link_port"),
  joinPort: flag.value("--join-port=PORT", keys.join_port).sets("join_port"),
  daemon: flag.unsupported("-d, --daemon", SUPERVISED),
  pidFile: flag.unsupported("--pid-file=FILE", SUPERVISED),
  user: flag.unsupported("-u, --user=NAME", "Start saltbox as that user."),
  ...configFlags,
  ...loggingFlags,
};

export type DaemonConfig = ArgValues<typeof keys> & Configured & Rereadable;

const STOP_MS_MAX = 10_000;
/** `EX_SOFTWARE`. */
const STATUS_BUG = 70;

/** Resolves to the exit status, when the daemon is told to stop or meets a bug. */
export async function runDaemon<Config extends DaemonConfig>(
  { config, warnings }: { config: Config; warnings: readonly string[] },
  start: (config: Config, log: DaemonLog, reloads: Reloads<Config>) => Promise<Daemon>,
): Promise<number> {
  const log = new DaemonLog(openLogTargets(config), config.log_format);
  for (const warning of warnings) log.logger.warning(warning);
  const notifier = new Notifier(log.logger);

  const stopped = Promise.withResolvers<string>();
  const crashed = Promise.withResolvers<number>();
  for (const signal of ["SIGTERM", "SIGINT"] as const) process.on(signal, () => stopped.resolve(signal));
  void handOverAsked.then(() => stopped.resolve("hand-over"));
  // All that matters is on disk, so a restart is safer than carrying on with a broken invariant.
  const onBug = (error: unknown) => {
    log.logger.log("critical", explain(error));
    crashed.resolve(STATUS_BUG);
  };
  process.on("uncaughtException", onBug).on("unhandledRejection", onBug);

  async function serve(): Promise<number> {
    const reloader = new Reloader(config);
    const daemon = await start(config, log, reloader);
    notifier.ready(daemon.summary);
    const reload = reloadAction(config, reloader, log, warnings);
    onHangUp(() => {
      notifier.reloading();
      const remark = reload() ? "" : "The last reload was refused; see the log. ";
      notifier.ready(() => remark + daemon.summary());
    });
    const signal = await stopped.promise;
    onHangUp(undefined);
    log.logger.info("Stopping.", { signal });
    // To the service manager, a daemon that becomes another program never stops.
    if (signal !== "hand-over") notifier.stopping();
    const status = await Promise.race([daemon.stop().then(() => 0), Bun.sleep(STOP_MS_MAX).then(() => 1)]);
    await log.flush();
    notifier.passOn();
    handOver();
    return status;
  }
  try {
    return await Promise.race([serve(), crashed.promise]);
  } catch (error) {
    // The reason for not starting belongs in the log's file and format, unless nobody would then see it.
    if (config.log_level === "quiet") throw error;
    log.logger.log("critical", explain(error));
    return 1;
  } finally {
    await log.flush();
  }
}
