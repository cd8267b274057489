import type { Module } from "../../declare/module.ts";
import { config, rsync, version } from "./functions.ts";
import { synchronized } from "./synchronized.ts";

export default { functions: { config, rsync, version }, states: { synchronized } } satisfies Module;
