// The steps of an orchestration.
import type { Module } from "../../declare/module.ts";
import { functionStep } from "./function.ts";
import { parallel_runners, runner, wheel } from "./runners.ts";
import { state } from "./state.ts";
import { wait_for_event } from "./wait.ts";

export default {
  states: { function: functionStep, parallel_runners, runner, state, wait_for_event, wheel },
} satisfies Module;
