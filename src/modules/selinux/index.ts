import type { Module } from "../../declare/module.ts";
import * as functions from "./functions.ts";
import * as states from "./states.ts";

export default { functions, states } satisfies Module;
