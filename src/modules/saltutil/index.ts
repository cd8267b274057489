import type { Module } from "../../declare/module.ts";
import * as jobs from "./jobs.ts";
import * as operator from "./operator.ts";
import * as refresh from "./refresh.ts";
import * as sync from "./sync.ts";

export default { functions: { ...jobs, ...operator, ...refresh, ...sync } } satisfies Module;
