// The master's scheduler, and the socket on which `schedule.*` reaches it.
import { ensurePrivateFolder } from "../../host/private-files.ts";
import type { Run } from "../../schedule/job.ts";
import { schedulerSockDir } from "../../schedule/paths.ts";
import { ScheduleService } from "../../schedule/service.ts";
import { decodeDict, encode } from "../../value/codec.ts";
import { messageOf } from "../../value/failure.ts";
import { socketPath } from "../../wire/local.ts";
import { LocalServer } from "../../wire/local-server.ts";
import type { Core } from "../core.ts";
import { notStarted, type Order, orderOf, submitOrder, unfinishedRuns } from "./runs.ts";

export async function startMasterSchedules(core: Core): Promise<{ close(): void }> {
  const { config, cluster, log } = core;
  const service = cluster
    ? new (require("./shared.ts") as typeof import("./shared.ts")).SharedSchedule(core, cluster)
    : loneSchedule(core);
  core.reloads.prepare(() => () => service.reload());
  const local = new LocalServer(async ({ body }) => ({ body: encode(await service.answer(decodeDict(body))) }), log);
  const sockDir = schedulerSockDir("master", config.sock_dir);
  ensurePrivateFolder(sockDir);
  local.listen(socketPath("master", sockDir));
  return {
    close() {
      local.close();
      service.close();
    },
  };
}

function loneSchedule(core: Core): ScheduleService {
  const { config, clock, log } = core;
  const starting = new Set<Order>();

  function submit(run: Run, skipCause?: string): void {
    const order = orderOf(run, clock.wallMs(), skipCause);
    starting.add(order);
    submitOrder(core, order)
      .catch((error) => submitOrder(core, notStarted(order, error)))
      .catch((error) => log.error(`Cannot record a scheduled job. ${messageOf(error)}`, { schedule: run.name }))
      .finally(() => starting.delete(order));
  }

  const unfinished = (name: string) => unfinishedRuns(core, name, starting);
  const launcher = { role: "master", start: submit, skip: submit, unfinished } as const;
  const none = () => new Map();
  return new ScheduleService({ config, clock, log, launcher, pillar: none, whens: none });
}
