import type { Module } from "../../declare/module.ts";
import * as merge from "./merge.ts";
import * as render from "./render.ts";
import * as serialize from "./serialize.ts";
import * as text from "./text.ts";
import * as tree from "./tree.ts";

export default { functions: { ...merge, ...render, ...serialize, ...text, ...tree } } satisfies Module;
