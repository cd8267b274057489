import type { Module } from "../../declare/module.ts";
import * as actions from "./actions.ts";
import * as questions from "./questions.ts";
import * as states from "./states.ts";

export default { functions: { ...questions, ...actions }, states } satisfies Module;
