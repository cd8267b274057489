// The master's scheduler. Its runs are runner jobs, like those of `saltbox runner --async`.
import { ensurePrivateFolder } from "../host/private-files.ts";
import { jobFunOf } from "../runners/registry.ts";
import type { Run } from "../schedule/job.ts";
import { schedulerSockDir } from "../schedule/paths.ts";
import { ScheduleService } from "../schedule/service.ts";
import { MASTER_HOST } from "../store/records.ts";
import { decodeDict, encode } from "../value/codec.ts";
import { messageOf } from "../value/failure.ts";
import { operatorName } from "../wire/follow-job.ts";
import { socketPath } from "../wire/local.ts";
import { LocalServer } from "../wire/local-server.ts";
import type { Core } from "./core.ts";

export async function startMasterSchedules(core: Core): Promise<{ close(): void }> {
  const { config, clock, log, board, submissions } = core;
  /** The names of the runs that are not on the board yet, by request id. */
  const starting = new Map<string, string>();

  function submit({ name, definition: { options, call }, id }: Run, skipCause?: string): void {
    if (core.cluster?.isLeader === false) return;
    const requestId = `schedule/${name}/${id}`;
    const fun = jobFunOf(options.function);
    const params = { requestId, fun, user: operatorName(), origin: { kind: "schedule", name } } as const;
    const send = (cause?: string) => submissions.submitToMaster(params, encode(call), cause);
    if (skipCause === undefined) starting.set(requestId, name);
    send(skipCause)
      .catch((error) => send(skipCause ?? `The master could not start the job. ${messageOf(error)}`))
      .catch((error) => log.error(`Cannot record a scheduled job. ${messageOf(error)}`, { schedule: name }))
      .finally(() => starting.delete(requestId));
  }

  function unfinished(name: string): number {
    const open = board.jobsOn(MASTER_HOST).filter(({ origin }) => origin?.kind === "schedule" && origin.name === name);
    const coming = [...starting.keys()].filter((id) => starting.get(id) === name);
    return new Set([...open.map((job) => job.requestId), ...coming]).size;
  }

  const launcher = { role: "master", start: submit, skip: submit, unfinished } as const;
  const none = () => new Map();
  const service = new ScheduleService({ config, clock, log, launcher, pillar: none, whens: none });
  core.reloads.prepare(() => () => service.reload());
  const local = new LocalServer(async ({ body }) => ({ body: encode(service.answer(decodeDict(body))) }), log);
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
