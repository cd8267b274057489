// The operations on the master's own jobs.
import { limits } from "../../config/limits.ts";
import { processExit } from "../../host/processes.ts";
import { MASTER_HOST } from "../../store/records.ts";
import { messageOf } from "../../value/failure.ts";
import { Unavailable } from "../../wire/local.ts";
import type { Operation } from "../../wire/operations.ts";
import type { Core } from "../core.ts";
import type { OperatorTable } from "./gate.ts";

type RunnerOperation = Extract<Operation, `runners.${string}`>;

export function runnerOperations(core: Core): Pick<OperatorTable, RunnerOperation> {
  const { store, board, submissions, ownHost, cluster, clock, log } = core;
  const stepsElsewhere =
    cluster && (require("../cluster/runner-steps.ts") as typeof import("../cluster/runner-steps.ts")).runnerSteps(core);

  /** A master without its database has no jobs on its board, so this waits until it has them again. */
  async function cancelAttached(jid: string): Promise<void> {
    try {
      await cluster?.catchUp();
      await board.cancel(jid, true);
    } catch (error) {
      if (cluster && error instanceof Unavailable) clock.after(limits.databaseRetryMs, () => void cancelAttached(jid));
      else log.error(messageOf(error), { jid });
    }
  }

  return {
    "runners.submit": async (params, { body, principal: { actor } }) => ({
      result: await submissions.submitToMaster({ ...params, actor }, body),
    }),

    "runners.check": () => ({}),

    // The process is watched and not its connection, which also closes when the master is slow or stops.
    "runners.attach"({ jid }, { pid }) {
      processExit(pid)
        ?.then(() => cancelAttached(jid))
        .catch((error) => log.error(messageOf(error), { jid }));
      return {};
    },

    "runners.output"({ jid }, { body }) {
      board.onOutput(MASTER_HOST, jid, body);
      return {};
    },

    async "runners.list"() {
      const elsewhere = await stepsElsewhere?.();
      const active = board.jobsOn(MASTER_HOST).flatMap(({ jid }) => board.jobs.get(jid) ?? []);
      const detailed = active.map(async ({ job, call, records }) => {
        const [children, step] = await Promise.all([store.childJids(job.jid), ownHost.stepOf(job.jid)]);
        const master = cluster?.members.find(({ journal }) => journal === records[0]?.journalId)?.name;
        return { job, call, hosts: records, children, step: step ?? elsewhere?.get(job.jid), master };
      });
      return { result: await Promise.all(detailed) };
    },
  };
}
