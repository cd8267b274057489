import type { Module } from "../../declare/module.ts";
import * as jobs from "./jobs.ts";
import * as refresh from "./refresh.ts";
import * as sync from "./sync.ts";

export default { functions: { ...jobs, ...refresh, ...sync } } satisfies Module;
