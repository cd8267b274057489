// The module `saltbox`: upgrades of the minion itself.
import type { Module } from "../../declare/module.ts";
import { installed } from "./installed.ts";
import { upgrade } from "./upgrade.ts";

export default { functions: { upgrade }, states: { installed } } satisfies Module;
