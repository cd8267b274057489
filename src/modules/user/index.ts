import type { Module } from "../../declare/module.ts";
import { absent } from "./absent.ts";
import { functions } from "./functions.ts";
import { present } from "./present.ts";

export default { functions, states: { present, absent } } satisfies Module;
