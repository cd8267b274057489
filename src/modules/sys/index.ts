import type { Module } from "../../declare/module.ts";
import * as functions from "./functions.ts";

export default { functions } satisfies Module;
