// Puts together what a daemon needs to run jobs, and takes over those that an earlier one left.

import type { MasterConfig } from "../config/master.ts";
import type { MinionConfig } from "../config/minion.ts";
import type { Reloads } from "../config/reloads.ts";
import { type Clock, every } from "../host/clock.ts";
import type { Logger } from "../host/log.ts";
import { ensurePrivateFolder } from "../host/private-files.ts";
import { messageOf } from "../value/failure.ts";
import type { Dict } from "../value/value.ts";
import { journalFolder } from "./files.ts";
import { Journal } from "./journal.ts";
import type { Order } from "./order.ts";
import { returnerDispatch } from "./returners.ts";
import { ProcessRunner } from "./runner.ts";
import { type JobRunner, JobTable } from "./table.ts";

const FORGET_MS = 600_000;

interface HostParts {
  readonly config: MasterConfig | MinionConfig;
  readonly clock: Clock;
  readonly log: Logger;
  readonly command: "job" | "runner-job";
  readonly reloads: Reloads<MasterConfig> | Reloads<MinionConfig>;
  runningMax(): number;
  spoolBytesMax(): number;
  grains(): Dict;
  readonly refusal?: ((order: Order) => string | undefined) | undefined;
  answerAtOnce: JobRunner["answerAtOnce"];
}

export async function openJobHost(parts: HostParts): Promise<{ table: JobTable; journal: Journal }> {
  const { config, clock, log, refusal } = parts;
  ensurePrivateFolder(journalFolder(config.data_dir));
  const journal = await Journal.open(journalFolder(config.data_dir));
  const configured = () => ({
    runner: new ProcessRunner({ ...parts, journal, options: config.options }),
    runningMax: parts.runningMax(),
    spoolBytesMax: parts.spoolBytesMax(),
  });
  const tableParts = {
    clock,
    log,
    refusal,
    ...configured(),
    onFinished: returnerDispatch({ config, journal, clock, log }),
  };
  const table = new JobTable(tableParts);
  parts.reloads.follow("any", () => {
    Object.assign(tableParts, configured());
    table.startWaiting();
  });
  await table.recover();
  const forget = () =>
    Array.fromAsync(journal.scan((jid) => table.jobs.has(jid))).catch((error) => log.error(messageOf(error)));
  every(clock, FORGET_MS, () => void forget());
  return { table, journal };
}
