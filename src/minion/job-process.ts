// A job process. It needs its minion only for files, pillar and live output, so it outlives a restart of the minion.
import { minionConfig } from "../config/minion.ts";
import { journalFolder } from "../jobs/files.ts";
import { perform } from "../jobs/perform.ts";
import { expiry, jobLog, readJob, reporterFor, spool } from "../jobs/process.ts";
import { createContext } from "../modules/context.ts";
import { registryWithExtensions } from "../modules/extensions/registry.ts";
import { remoteSite } from "./site.ts";

export function runJob(): void {
  const { order, call, options, grains } = readJob();
  const config = minionConfig(options);
  const folder = journalFolder(config.data_dir);
  const site = remoteSite(config);
  const job = reporterFor(order, folder, (text) => site.sendOutput(order.jid, text));
  const registry = registryWithExtensions(config);
  const context = createContext({ config, grains, registry, site, job, log: jobLog(config.log_level) });
  spool(folder, order.jid, expiry(order) ?? perform(order.fun, call, context));
}
