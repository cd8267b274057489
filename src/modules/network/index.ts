import type { Module } from "../../declare/module.ts";
import * as addresses from "./addresses.ts";
import { interfaceFunctions } from "./interfaces.ts";
import * as names from "./names.ts";
import * as routes from "./routes.ts";

export default { functions: { ...addresses, ...interfaceFunctions, ...names, ...routes } } satisfies Module;
