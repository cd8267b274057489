// The operations on the master's own jobs.
import { processExit } from "../../host/processes.ts";
import { MASTER_HOST } from "../../store/records.ts";
import { messageOf } from "../../value/failure.ts";
import type { Operation } from "../../wire/operations.ts";
import type { Core } from "../core.ts";
import type { OperatorTable } from "./gate.ts";

type RunnerOperation = Extract<Operation, `runners.${string}`>;

export function runnerOperations({
  store,
  board,
  submissions,
  ownHost,
  log,
}: Core): Pick<OperatorTable, RunnerOperation> {
  return {
    "runners.submit": async (params, { body, principal: { actor } }) => ({
      result: await submissions.submitToMaster({ ...params, actor }, body),
    }),

    "runners.check": () => ({}),

    // The process is watched and not its connection, which also closes when the master is slow or stops.
    "runners.attach"({ jid }, { pid }) {
      processExit(pid)
        ?.then(() => board.cancel(jid, true))
        .catch((error) => log.error(messageOf(error), { jid }));
      return {};
    },

    "runners.output"({ jid }, { body }) {
      board.onOutput(MASTER_HOST, jid, body);
      return {};
    },

    async "runners.list"() {
      const active = board.jobsOn(MASTER_HOST).flatMap(({ jid }) => board.jobs.get(jid) ?? []);
      const detailed = active.map(async ({ job, call, records }) => {
        const [children, step] = await Promise.all([store.childJids(job.jid), ownHost.stepOf(job.jid)]);
        return { job, call, hosts: records, children, step };
      });
      return { result: await Promise.all(detailed) };
    },
  };
}
