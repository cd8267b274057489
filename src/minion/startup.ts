// Applies `startup_states`, once in the life of the minion's process.
import type { MinionConfig } from "../config/minion.ts";
import { receivedNote } from "../host/hand-over.ts";
import { Failure, messageOf } from "../value/failure.ts";
import { dict, type Value } from "../value/value.ts";
import type { Duty, DutyParts } from "./duty.ts";

function startupCall({ startup_states, sls_list, top_file }: MinionConfig): { fun: string; arg: Value[] } {
  if (startup_states === "highstate") return { fun: "state.highstate", arg: [] };
  if (startup_states === "sls" && sls_list.length > 0) return { fun: "state.sls", arg: [sls_list] };
  if (startup_states === "top" && top_file !== "") return { fun: "state.top", arg: [top_file] };
  throw new Failure(`'${startup_states === "sls" ? "sls_list" : "top_file"}' is empty.`);
}

export async function startStartupStates({ config, log, jobs, standby }: DutyParts): Promise<Duty> {
  const needsMaster = config.file_client !== "local";

  function apply(): void {
    // salt-minion applied them when it started.
    if (standby.isOn) return;
    const arrival = receivedNote();
    // The states may be what asked for the upgrade, and after a rollback they would ask again without end.
    if (config.startup_states === "" || arrival?.cause === "upgrade" || arrival?.isOnProbation) return;
    try {
      if (needsMaster && config.master_type === "disable")
        throw new Failure("With 'master_type: disable', they need 'file_client: local'.");
      const { fun, arg } = startupCall(config);
      jobs.start({ origin: { kind: "startup", name: "startup_states" }, fun, call: dict({ arg }), isReturned: true });
    } catch (error) {
      log.error(`The start-up states are not applied. ${messageOf(error)}`);
    }
  }

  if (!needsMaster || config.master_type === "disable") apply();
  return {
    onLink(isFirst) {
      if (isFirst && needsMaster) apply();
    },
    close() {},
  };
}
