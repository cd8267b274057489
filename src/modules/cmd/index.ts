import type { Module } from "../../declare/module.ts";
import * as functions from "./functions.ts";
import * as states from "./states.ts";
import * as system from "./system.ts";

export default { functions: { ...functions, ...system }, states } satisfies Module;
