import type { FunctionDefinition } from "../../declare/function.ts";
import type { Module } from "../../declare/module.ts";
import { changing } from "../../schedule/changing.ts";
import { showing } from "../../schedule/showing.ts";
import { minionSide } from "./side.ts";
import { absent, disabled, enabled, present } from "./states.ts";

const functions = Object.entries({ ...changing, ...showing }).map(([name, shared]): [string, FunctionDefinition] => [
  name,
  { ...shared, call: (positional, keywords, context) => shared.call(positional, keywords, minionSide(context)) },
]);

export default {
  functions: Object.fromEntries(functions),
  states: { present, absent, enabled, disabled },
} satisfies Module;
