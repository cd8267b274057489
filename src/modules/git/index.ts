// git repositories.
import type { Module } from "../../declare/module.ts";
import { cloned } from "./cloned.ts";
import { configFunctions, configStates } from "./config.ts";
import { detached } from "./detached.ts";
import { latest } from "./latest.ts";
import * as localFunctions from "./local-functions.ts";
import * as networkFunctions from "./network-functions.ts";
import { present } from "./present.ts";

export default {
  functions: { ...localFunctions, ...networkFunctions, ...configFunctions },
  states: { cloned, detached, latest, present, ...configStates },
} satisfies Module;
