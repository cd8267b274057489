import type { Module } from "../../declare/module.ts";
import * as jobs from "./jobs.ts";
import * as refresh from "./refresh.ts";

export default { functions: { ...jobs, ...refresh } } satisfies Module;
