// Reads a daemon's configured schedule afresh.
import { existsSync } from "node:fs";
import { loadOptions } from "../config/load.ts";
import type { ArgTable } from "../value/arg.ts";
import { asDict, type Dict } from "../value/value.ts";

export function configuredSchedule(role: "master" | "minion", keys: ArgTable, folder: string): Dict {
  return existsSync(folder) ? asDict(loadOptions(role, keys, folder, new Map()).options.get("schedule")) : new Map();
}
