// The minion's part in an upgrade or a restart. Jobs of other versions ask for these operations, so fields may only be
// added to them.
import { VERSION } from "../config/version.ts";
import { receivedNote } from "../host/hand-over.ts";
import { processExit } from "../host/processes.ts";
import { ProgramSwap } from "../host/program-swap.ts";
import { isCompiled, programPath } from "../host/self.ts";
import { Failure, messageOf } from "../value/failure.ts";
import { type Dict, dict } from "../value/value.ts";
import type { Duty, DutyParts } from "./duty.ts";

export async function startUpgrades({ config, log }: DutyParts): Promise<Duty> {
  const arrival = receivedNote();
  const swap = new ProgramSwap(programPath(), config.data_dir);
  const instance = crypto.randomUUID();
  let isChanging = arrival?.isOnProbation === true;
  let isClosed = false;

  /** A job that lives clears up after itself. */
  function clearUp(): void {
    if (isChanging) return;
    try {
      using lock = swap.tryLock();
      if (lock && swap.discard()) log.warning(`An upgrade was interrupted. Version ${VERSION} stays.`);
    } catch (error) {
      log.error(`Cannot clear up after an upgrade: ${messageOf(error)}`);
    }
  }

  async function handOver(request: Dict): Promise<string> {
    if (isChanging) throw new Failure("Another upgrade or restart of this minion is under way.");
    isChanging = true;
    try {
      const { depart }: typeof import("./upgrade/depart.ts") = require("./upgrade/depart.ts");
      return await depart(request, { config, log, swap, isClosed: () => isClosed });
    } catch (error) {
      isChanging = false;
      clearUp();
      throw error;
    }
  }

  if (arrival?.trouble) log.error(`${arrival.trouble} Version ${VERSION} is back.`);
  else if (arrival && !isChanging) log.info(`The ${arrival.cause} is complete.`, { version: VERSION });
  clearUp();

  return {
    operations: {
      program: () =>
        dict({
          instance,
          pid: process.pid,
          version: VERSION,
          path: isCompiled() ? swap.program : null,
          is_changing: isChanging,
          arrival_id: arrival?.id ?? null,
          trouble: arrival?.trouble ?? null,
          uptime_ms: Math.round(performance.now()),
        }),
      staging(request) {
        void processExit(Number(request.get("pid")))?.then(clearUp);
        return null;
      },
      hand_over: handOver,
    },
    close() {
      isClosed = true;
    },
  };
}
