import type { Module } from "../../declare/module.ts";
import { functions } from "./functions.ts";
import { mounted } from "./mounted.ts";
import * as states from "./states.ts";

export default { functions, states: { mounted, ...states } } satisfies Module;
