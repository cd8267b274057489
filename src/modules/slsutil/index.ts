import type { Module } from "../../declare/module.ts";
import * as merge from "./merge.ts";
import * as render from "./render.ts";
import * as tree from "./tree.ts";

export default { functions: { ...merge, ...render, ...tree } } satisfies Module;
