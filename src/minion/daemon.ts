// The minion as a process: its folders, its jobs, its link and its local socket.
import { limits } from "../config/limits.ts";
import { type MinionConfig, minionKeys } from "../config/minion.ts";
import { noteId } from "../config/minion-id.ts";
import { type Clock, every, systemClock } from "../host/clock.ts";
import { claimFolders, type Daemon, processHealth } from "../host/daemon.ts";
import type { DaemonLog } from "../host/daemon-log.ts";
import { collectGrains } from "../host/grains/index.ts";
import { addon } from "../host/native/load.ts";
import { ensurePrivateFolder } from "../host/private-files.ts";
import { Watchdog } from "../host/watchdog.ts";
import { encode } from "../value/codec.ts";
import { Failure, messageOf } from "../value/failure.ts";
import { type Dict, dict } from "../value/value.ts";
import { fingerprint } from "../wire/link-keys.ts";
import { socketPath } from "../wire/local.ts";
import { LocalServer } from "../wire/local-server.ts";
import { minionIdentity } from "./identity.ts";
import { journalFolder } from "./jobs/files.ts";
import { instantAnswers } from "./jobs/instant.ts";
import { Journal } from "./jobs/journal.ts";
import { ProcessRunner } from "./jobs/runner.ts";
import { JobTable } from "./jobs/table.ts";
import { LinkKeeper } from "./link/keeper.ts";
import type { JobMessage } from "./link/session.ts";
import { minionHandler } from "./operations.ts";

const FORGET_MS = 600_000;
const ACTIVITIES = { link: "a message from the master", local: "a local request" };

export async function startMinion(config: MinionConfig, daemonLog: DaemonLog): Promise<Daemon> {
  const log = daemonLog.logger;
  const { data_dir, sock_dir, cachedir } = config;
  const identity = minionIdentity(config);
  for (const folder of [data_dir, journalFolder(data_dir), sock_dir, cachedir]) ensurePrivateFolder(folder);
  await claimFolders("minion", [data_dir, sock_dir]);
  noteId(config);
  let grains = checkedGrains(collectGrains(config));
  const clock = systemClock(addon().bootClockMs);
  const watchdog = new Watchdog(Object.values(ACTIVITIES), config.watchdog_timeout * 1000, config.log_format, log);

  const journal = await Journal.open(journalFolder(data_dir));
  const answerAtOnce = instantAnswers(config, () => grains, log);
  const runner = new ProcessRunner({
    journal,
    clock,
    log,
    options: config.options,
    grains: () => grains,
    answerAtOnce,
  });
  const runningMax =
    config.process_count_max > 0 ? config.process_count_max : minionKeys.process_count_max.read("", null);
  const table = new JobTable({ runner, clock, log, runningMax, spoolBytesMax: config.spool_bytes_max });
  await table.recover();
  every(
    clock,
    FORGET_MS,
    () => void journal.scan((jid) => table.jobs.has(jid)).catch((error) => log.error(messageOf(error))),
  );

  let isFirstLink = true;
  const keeper = new LinkKeeper({
    ...identity,
    config,
    purpose: "daemon",
    clock,
    log,
    onWelcome(session) {
      const ready = { type: "ready", clockMs: clock.steadyMs(), journalId: journal.id, isFirstLink } as const;
      isFirstLink = false;
      void session.send(ready, encode(dict({ grains, jobs: table.inventory() }))).then((hasLeft) => {
        if (!hasLeft) session.close("the master could not take the minion's grains");
      });
      table.setLink(session);
    },
    onJobMessage: (message, body) => watchdog.during(ACTIVITIES.link, () => deliver(table, message, body)),
    onLost: () => table.setLink(undefined),
  });

  const handle = minionHandler({
    table,
    keeper,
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
  void keeper.run();

  return {
    async stop() {
      await table.close();
      await keeper.stop();
      local.close();
    },
  };
}

function deliver(table: JobTable, message: JobMessage, body: Uint8Array): void {
  if (message.type === "job") table.onOrder(message, body);
  else if (message.type === "ack") table.onAck(message.jid);
  else if (message.type === "defer") table.onDefer(message.jid);
  else table.onCancel(message.jid);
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
