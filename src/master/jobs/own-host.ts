// The master as a host. Its runner and wheel jobs have a journal, processes and a spool, just as a minion's jobs do.

import type { MasterConfig } from "../../config/master.ts";
import type { Reloads } from "../../config/reloads.ts";
import type { Clock } from "../../host/clock.ts";
import type { Logger } from "../../host/log.ts";
import { openJobHost } from "../../jobs/host.ts";
import type { JobLink } from "../../jobs/table.ts";
import { MASTER_HOST } from "../../store/records.ts";
import { messageOf } from "../../value/failure.ts";
import { NO_BODY } from "../../wire/frame.ts";
import type { HostLink, Roster } from "../hosts/roster.ts";
import type { JobBoard } from "./board.ts";

interface OwnHostParts {
  readonly config: MasterConfig;
  readonly reloads: Reloads<MasterConfig>;
  readonly board: JobBoard;
  readonly roster: Roster;
  readonly clock: Clock;
  readonly log: Logger;
  readonly isInCluster: boolean;
}

/** `link` comes before the board resumes, which asks what the journal holds. `start` comes after. */
export async function openOwnHost({ config, reloads, board, roster, clock, log, isInCluster }: OwnHostParts) {
  const { table, journal } = await openJobHost({
    config,
    reloads,
    clock,
    log,
    command: "runner-job",
    grains: () => new Map(),
    answerAtOnce: () => undefined,
    runningMax: () => config.runner_count_max,
    spoolBytesMax: () => Number.POSITIVE_INFINITY,
  });

  const toHost = (): HostLink => ({
    journalId: journal.id,
    inventory: table.inventory(),
    clockAt: (wallMs) => clock.steadyMs() + wallMs - clock.wallMs(),
    // Not at once, since the board is in the middle of a decision.
    send: (message, body = NO_BODY) =>
      queueMicrotask(() => {
        if (message.type === "cancel") table.onCancel(message.jid);
        if (message.type !== "job") return;
        table.onOrder({ ...message, isNested: board.jobs.get(message.jid)?.job.lineage !== undefined }, body);
      }),
  });

  const toMaster: JobLink = {
    async send(message, body) {
      if (message.type === "receipt") board.onReceipt(MASTER_HOST, message.jid, message.phase, message.pid);
      if (message.type !== "outcome") return true;
      const { type: _, jid, ...outcome } = message;
      try {
        const bytes = body instanceof Uint8Array ? body : await body.read(0, body.length);
        const isStored = await board.onOutcome(MASTER_HOST, jid, outcome, bytes);
        if (isStored) table.onAck(jid);
        return isStored;
      } catch (error) {
        log.error(`Cannot read a job's return: ${messageOf(error)}`, { jid });
        return false;
      }
    },
  };

  let isStarted = false;
  return {
    journalId: journal.id,
    link() {
      // Another master has ended their records meanwhile.
      const givenUp = isInCluster ? [...table.inventory().keys()].filter((jid) => !board.jobs.has(jid)) : [];
      for (const jid of givenUp) table.onCancel(jid);
      roster.ownLink = toHost();
    },
    start() {
      if (!isStarted) table.setLink(toMaster);
      isStarted = true;
    },
    unlink() {
      isStarted = false;
      roster.ownLink = undefined;
      table.setLink(undefined);
    },
    /** The tag of the state that the job is at. */
    stepOf: async (jid: string) => (await journal.readProgress(jid)).step,
    close() {
      table.setLink(undefined);
      return table.close();
    },
  };
}
