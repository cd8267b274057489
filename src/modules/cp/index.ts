import type { Module } from "../../declare/module.ts";
import * as cache from "./cache.ts";
import * as get from "./get.ts";
import * as inspect from "./inspect.ts";
import * as receive from "./receive.ts";

export default { functions: { ...cache, ...get, ...inspect, ...receive } } satisfies Module;
