import type { Module } from "../../declare/module.ts";
import * as readers from "./functions.ts";
import { setenv, setval } from "./setters.ts";
import * as states from "./states.ts";

export default { functions: { ...readers, setenv, setval }, states } satisfies Module;
