// What a caller may do, as far as that can be said before they ask.
import type { FleetRights } from "../../wire/fleet-operations.ts";
import { Denied } from "../../wire/local.ts";
import type { Caller } from "../access/caller.ts";

export function rightsShown(caller: Caller | undefined): FleetRights {
  const mayRun = (fun: string, ...args: string[]) => caller?.mayRun(fun, args) ?? true;
  return {
    run: caller?.rights.onHosts.length !== 0,
    runRunners: caller?.rights.onMaster.length !== 0,
    seeAllHosts: caller?.seesAllHosts ?? true,
    readJobs: caller?.mayReadJobs ?? true,
    listKeys: mayRun("wheel.key.finger", "*"),
    acceptKeys: mayRun("wheel.key.accept", "*"),
    rejectKeys: mayRun("wheel.key.reject", "*"),
    deleteKeys: mayRun("wheel.key.delete", "*"),
    readMasterSchedules: mayRun("runner.schedule.list"),
  };
}

export async function mayReadGrains(caller: Caller | undefined, id: string): Promise<boolean> {
  try {
    await caller?.requireHosts("grains.items", caller.neededFor("grains.items", []), [id]);
    return true;
  } catch (error) {
    if (error instanceof Denied) return false;
    throw error;
  }
}
