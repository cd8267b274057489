import type { Module } from "../../declare/module.ts";
import * as authorized from "./authorized-functions.ts";
import { keyPairFunctions } from "./key-pairs.ts";
import * as knownHosts from "./known-host-functions.ts";

export default { functions: { ...authorized, ...knownHosts, ...keyPairFunctions } } satisfies Module;
