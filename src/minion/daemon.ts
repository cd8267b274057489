// The minion as a process: its folders, its jobs, its link and its local socket.

import { limits } from "../config/limits.ts";
import { type MinionConfig, minionKeys } from "../config/minion.ts";
import { noteId } from "../config/minion-id.ts";
import type { Reloads } from "../config/reloads.ts";
import { type Clock, systemClock } from "../host/clock.ts";
import { claimFolders, type Daemon, processHealth } from "../host/daemon.ts";
import type { DaemonLog } from "../host/daemon-log.ts";
import { collectGrains } from "../host/grains/index.ts";
import { plannedAbsenceMs, receivedNote } from "../host/hand-over.ts";
import { addon } from "../host/native/load.ts";
import { ensurePrivateFolder } from "../host/private-files.ts";
import { Watchdog } from "../host/watchdog.ts";
import { openJobHost } from "../jobs/host.ts";
import type { JobTable } from "../jobs/table.ts";
import { encode } from "../value/codec.ts";
import { Failure } from "../value/failure.ts";
import { type Dict, dict, equals } from "../value/value.ts";
import { fingerprint } from "../wire/link-keys.ts";
import { socketPath } from "../wire/local.ts";
import { LocalServer } from "../wire/local-server.ts";
import { blackoutCause } from "./blackout.ts";
import { startDuties } from "./duties.ts";
import { minionIdentity } from "./identity.ts";
import { instantAnswers } from "./instant.ts";
import { LinkKeeper } from "./link/keeper.ts";
import { followMaster } from "./master-change.ts";
import { minionHandler } from "./operations.ts";
import { OwnJobs } from "./own-jobs.ts";
import { PillarSettings } from "./pillar-settings.ts";

const ACTIVITIES = { link: "a message from the master", local: "a local request" };

export async function startMinion(
  config: MinionConfig,
  daemonLog: DaemonLog,
  reloads: Reloads<MinionConfig>,
): Promise<Daemon> {
  const log = daemonLog.logger;
  const { data_dir, sock_dir, cachedir } = config;
  const identity = minionIdentity(config);
  for (const folder of [data_dir, sock_dir, cachedir]) ensurePrivateFolder(folder);
  await claimFolders("minion", [data_dir, sock_dir]);
  noteId(config);
  let grains = checkedGrains(collectGrains(config));
  // First, so that all else which follows a reload sees the new grains.
  reloads.prepare(({ next }) => {
    const collected = checkedGrains(collectGrains(next));
    return () => {
      if (equals(grains, collected)) return;
      grains = collected;
      // Without a link there is nothing to do, since the next one begins with the grains.
      keeper.live?.request("grains.update", encode(dict({ grains }))).catch(() => {});
    };
  });
  const clock = systemClock(addon().bootClockMs);
  const watchdog = new Watchdog(Object.values(ACTIVITIES), config.watchdog_timeout * 1000, config.log_format, log);

  const pillar = new PillarSettings(config, log);
  const { table, journal } = await openJobHost({
    config,
    reloads,
    clock,
    log,
    command: "job",
    grains: () => grains,
    answerAtOnce: instantAnswers(config, () => grains, log),
    refusal: ({ fun }) => blackoutCause(fun, pillar, grains),
    runningMax: () =>
      config.process_count_max > 0 ? config.process_count_max : minionKeys.process_count_max.read("", null),
    spoolBytesMax: () => config.spool_bytes_max,
  });
  const hasMaster = config.master_type !== "disable";
  const jobs = new OwnJobs({ table, journalId: journal.id, hasMaster, clock, log });

  const checkMaster = followMaster(config, reloads, () => keeper.live);
  const { isOnProbation = false, trouble } = receivedNote() ?? {};
  // A reaction to the start event may be what asked for the upgrade, and after a rollback it would ask again without end.
  let isFirstLink = !isOnProbation && !trouble;
  const keeper: LinkKeeper = new LinkKeeper({
    ...identity,
    config,
    purpose: "daemon",
    clock,
    log,
    onWelcome(session) {
      const ready = {
        type: "ready",
        clockMs: clock.steadyMs(),
        journalId: journal.id,
        isFirstLink,
        isOnProbation,
      } as const;
      isFirstLink = false;
      void session.send(ready, encode(dict({ grains, jobs: table.inventory() }))).then((hasLeft) => {
        if (!hasLeft) session.close("the master could not take the minion's grains");
      });
      table.setLink(jobs.linkOver(session));
      duties.onLink();
      checkMaster(session);
    },
    onJobMessage: (message, body) => watchdog.during(ACTIVITIES.link, () => table.onMessage(message, body)),
    onLost: () => table.setLink(undefined),
  });

  const request = (operation: string, argument: Dict) =>
    keeper.request(operation, encode(argument)).then(({ body }) => body);
  const isLinked = () => keeper.live !== undefined;
  const duties = await startDuties({
    config,
    reloads,
    clock,
    log,
    jobs,
    pillar,
    grains: () => grains,
    isLinked,
    request,
  });

  const handle = minionHandler({
    table,
    keeper,
    settings: pillar,
    further: duties.operations,
    setGrains(changed) {
      grains = checkedGrains(changed);
    },
    status: () =>
      dict({
        ...processHealth(watchdog, daemonLog),
        id: config.id,
        link: dict({
          connected: keeper.live !== undefined,
          master: keeper.live?.address,
          trouble: keeper.live ? undefined : keeper.trouble,
        }),
        ...jobStatus(table, clock),
      }),
  });
  const local = new LocalServer((call) => watchdog.during(ACTIVITIES.local, () => handle(call)), log);
  local.listen(socketPath("minion", sock_dir));
  log.info("The minion has started.", { id: config.id, fingerprint: fingerprint(identity.keyPair.publicKey) });
  if (hasMaster) void keeper.run();
  else keeper.trouble = "The minion has no master, since master_type is disable.";

  return {
    summary: () => (keeper.live ? `Connected to ${keeper.live.address}.` : `Not connected. ${keeper.trouble}`),
    async stop() {
      duties.close();
      await table.close();
      await keeper.stop(plannedAbsenceMs());
      local.close();
    },
  };
}

function checkedGrains(grains: Dict): Dict {
  const { length } = encode(dict({ grains }));
  if (length <= limits.grainsBytesMax) return grains;
  throw new Failure(
    `The grains take ${length} bytes; the master takes ${limits.grainsBytesMax}. Move large data to pillar.`,
  );
}

function jobStatus(table: JobTable, clock: Clock): Record<string, Dict> {
  const jobs = [...table.jobs.values()];
  const count = (...stages: string[]) => jobs.filter((held) => stages.includes(held.stage)).length;
  const [oldest] = jobs
    .filter((held) => held.finishedAt !== undefined)
    .sort((a, b) => Number(a.finishedAt) - Number(b.finishedAt));
  return {
    jobs: dict({ waiting: count("waiting"), running: count("starting", "running") }),
    spool: dict({
      unsent_returns: count("finished"),
      bytes: table.spoolBytes,
      oldest_jid: oldest?.jid ?? null,
      oldest_seconds: oldest ? Math.round((clock.steadyMs() - Number(oldest.finishedAt)) / 1000) : null,
    }),
  };
}
