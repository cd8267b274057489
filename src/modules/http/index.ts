import type { Module } from "../../declare/module.ts";
import { query } from "./query.ts";
import * as states from "./states.ts";
import { wait_for_successful_query } from "./wait.ts";

export default { functions: { query, wait_for_successful_query }, states } satisfies Module;
