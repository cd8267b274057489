// The schemas of a PostgreSQL database.
import type { Context } from "../../declare/context.ts";
import { defineFunction } from "../../declare/function.ts";
import { defineState } from "../../declare/state.ts";
import type { Step } from "../../declare/steps.ts";
import { type ArgValues, arg } from "../../value/arg.ts";
import { dict } from "../../value/value.ts";
import { alreadyPresent, clause, creation, performIfAny, removal } from "../sql/shared.ts";
import { prefixedLoginArgs, type StateLogin } from "./login.ts";
import { identifier, keyedBy, Psql } from "./psql.ts";

const LISTING = "SELECT nspname AS name, pg_get_userbyid(nspowner) AS owner, nspacl AS acl FROM pg_namespace";

const dbname = arg.string("The database.");
const name = arg.string("The schema.");
const schemaArgs = { dbname, name, ...prefixedLoginArgs };
const creationArgs = {
  dbname,
  name,
  owner: arg.string("The role that owns a new schema.").optional(),
  ...prefixedLoginArgs,
};
type Schema = ArgValues<typeof schemaArgs>;

const connect = (args: StateLogin & { dbname: string }, context: Context) =>
  Psql.forState(context, { ...args, maintenance_db: args.dbname });

const findSchema = (args: Schema, context: Context) => connect(args, context).find(LISTING, "name", args.name);

function createStep(args: ArgValues<typeof creationArgs>, context: Context): Step | undefined {
  if (findSchema(args, context)) return undefined;
  const owner = clause("AUTHORIZATION", args.owner, identifier);
  return connect(args, context).step([`CREATE SCHEMA ${identifier(args.name)}${owner}`]);
}

const dropStep = (args: Schema, context: Context): Step | undefined =>
  findSchema(args, context) && connect(args, context).step([`DROP SCHEMA ${identifier(args.name)}`]);

export const schemaFunctions = {
  schema_list: defineFunction({
    doc: "Return each schema's owner and privileges.",
    example: "shop",
    args: { dbname, ...prefixedLoginArgs },
    run: (args, context) => keyedBy("name", connect(args, context).rows(LISTING)),
  }),
  schema_get: defineFunction({
    doc: "Return one schema's owner and privileges, or None.",
    example: "shop public",
    args: schemaArgs,
    run(args, context) {
      const row = findSchema(args, context);
      return row ? dict({ owner: row.owner, acl: row.acl }) : null;
    },
  }),
  schema_exists: defineFunction({
    doc: "Tell whether a schema exists.",
    example: "shop sales",
    args: schemaArgs,
    run: (args, context) => findSchema(args, context) !== undefined,
  }),
  schema_create: defineFunction({
    doc: "Create a schema. It returns False if it exists.",
    example: "shop sales",
    args: creationArgs,
    run: (args, context) => performIfAny(context, createStep(args, context)),
  }),
  schema_remove: defineFunction({
    doc: "Remove an empty schema. It returns False if there is none.",
    example: "shop sales",
    args: schemaArgs,
    run: (args, context) => performIfAny(context, dropStep(args, context)),
  }),
};

const subjectOf = ({ name, dbname }: Schema) => `The schema ${name} of ${dbname}`;

export const schemaStates = {
  present: defineState({
    doc: "Keep a schema in a PostgreSQL database.",
    args: creationArgs,
    observe: createStep,
    plan: (args, create) => (create ? creation(subjectOf(args), args.name, create) : alreadyPresent(subjectOf(args))),
  }),
  absent: defineState({
    doc: "Keep a schema out of a PostgreSQL database. It fails if the schema holds anything.",
    args: schemaArgs,
    observe: dropStep,
    plan: (args, drop) => removal(subjectOf(args), args.name, drop),
  }),
};
