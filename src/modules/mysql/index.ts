// MySQL and MariaDB: the functions of `mysql`, and a module of states for each kind of object.
import type { Module } from "../../declare/module.ts";
import { databaseFunctions, databaseStates } from "./databases.ts";
import { grantFunctions, grantStates } from "./grants.ts";
import { serverFunctions } from "./server.ts";
import { userFunctions, userStates } from "./users.ts";

export const database: Module = { states: databaseStates };
export const grants: Module = { states: grantStates };
export const user: Module = { states: userStates };

export default {
  functions: { ...databaseFunctions, ...grantFunctions, ...serverFunctions, ...userFunctions },
} satisfies Module;
