import type { Module } from "../../declare/module.ts";
import * as addresses from "./addresses.ts";
import * as connections from "./connections.ts";
import { interfaceFunctions } from "./interfaces.ts";
import * as names from "./names.ts";
import * as rename from "./rename.ts";
import * as routes from "./routes.ts";

export default {
  functions: { ...addresses, ...connections, ...interfaceFunctions, ...names, ...rename, ...routes },
} satisfies Module;
