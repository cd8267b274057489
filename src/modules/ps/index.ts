import type { Module } from "../../declare/module.ts";
import * as details from "./details.ts";
import * as resources from "./resources.ts";
import * as search from "./search.ts";

export default { functions: { ...details, ...resources, ...search } } satisfies Module;
