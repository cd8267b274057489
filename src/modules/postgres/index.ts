// PostgreSQL: the functions of `postgres`, and a module of states for each kind of object.
import { limits } from "../../config/limits.ts";
import { defineFunction } from "../../declare/function.ts";
import type { Module } from "../../declare/module.ts";
import { arg } from "../../value/arg.ts";
import { dict } from "../../value/value.ts";
import { clusterFunctions, clusterStates } from "./clusters.ts";
import { databaseFunctions, databaseStates } from "./databases.ts";
import { extensionFunctions, extensionStates } from "./extensions.ts";
import { loginArgs } from "./login.ts";
import { privilegeFunctions, privilegeStates } from "./privileges.ts";
import { Psql } from "./psql.ts";
import { groupStates, roleFunctions, userStates } from "./roles.ts";
import { schemaFunctions, schemaStates } from "./schemas.ts";
import { tablespaceFunctions, tablespaceStates } from "./tablespaces.ts";

const version = defineFunction({
  doc: "Return the server's version.",
  args: loginArgs,
  run: (args, context) =>
    new Psql(context, args).rows("SELECT current_setting('server_version') AS version")[0]?.version ?? null,
});

const psql_query = defineFunction({
  doc: "Run a statement that returns rows, and return each as a mapping of columns to text.",
  example: "'SELECT count(*) FROM orders' maintenance_db=shop",
  args: {
    query: arg.string("A SELECT, or a change with RETURNING."),
    ...loginArgs,
    write: arg.boolean("Allow changes even where transactions are read-only by default.").default(false),
  },
  run: (args, context) =>
    new Psql(context, args)
      .rows(args.query.replace(/[\s;]+$/, ""), {
        preamble: args.write ? "SET TRANSACTION READ WRITE; " : "",
        timeoutMs: limits.systemChangeMsMax,
      })
      .map((row) => dict(row)),
});

export const cluster: Module = { states: clusterStates };
export const database: Module = { states: databaseStates };
export const extension: Module = { states: extensionStates };
export const group: Module = { states: groupStates };
export const privileges: Module = { states: privilegeStates };
export const schema: Module = { states: schemaStates };
export const tablespace: Module = { states: tablespaceStates };
export const user: Module = { states: userStates };

export default {
  functions: {
    psql_query,
    version,
    ...clusterFunctions,
    ...databaseFunctions,
    ...extensionFunctions,
    ...privilegeFunctions,
    ...roleFunctions,
    ...schemaFunctions,
    ...tablespaceFunctions,
  },
} satisfies Module;
