import type { Module } from "../../declare/module.ts";
import { extracted } from "./extracted.ts";
import * as functions from "./functions.ts";

export default { functions, states: { extracted } } satisfies Module;
