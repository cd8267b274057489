import type { Module } from "../../declare/module.ts";
import * as apply from "./apply.ts";
import * as control from "./control.ts";
import * as direct from "./direct.ts";
import { orchestrate } from "./orchestrate.ts";
import * as show from "./show.ts";

export default { functions: { ...apply, ...control, ...direct, ...show, orchestrate } } satisfies Module;
