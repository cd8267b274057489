// The folders that a PostgreSQL server can keep its data in.
import { resolve } from "node:path";
import { defineFunction } from "../../declare/function.ts";
import { defineState, refuse } from "../../declare/state.ts";
import type { Step } from "../../declare/steps.ts";
import { arg } from "../../value/arg.ts";
import { str } from "../../value/repr.ts";
import { type Dict, dict, type Value } from "../../value/value.ts";
import { alreadyPresent, clause, creation, performIfAny, removal, reported } from "../sql/shared.ts";
import { loginArgs, runas, serverArgs, stateLoginArgs } from "./login.ts";
import { identifier, keyedBy, literal, Psql } from "./psql.ts";

const LISTING = `
  SELECT spcname AS "Name", pg_get_userbyid(spcowner) AS "Owner", spcacl AS "ACL", spcoptions AS "Opts",
    pg_tablespace_location(oid) AS "Location"
  FROM pg_tablespace`;

const name = arg.string("The tablespace.");
const location = arg.absolutePath("Its folder, which must exist and belong to the server's account.");
const options = arg.dict("Its options, such as `seq_page_cost`.").optional();
const owner = arg.string("The role that owns it.").optional();

const findTablespace = (server: Psql, tablespace: string) => server.find(LISTING, "Name", tablespace);

const optionList = (given: Dict): string =>
  `(${Array.from(given, ([key, value]) => `${identifier(str(key))} = ${literal(str(value))}`).join(", ")})`;

function createStep(
  server: Psql,
  folder: string,
  wanted: { name: string; owner?: string | undefined; options?: Dict | undefined },
): Step {
  const head = `CREATE TABLESPACE ${identifier(wanted.name)}${clause("OWNER", wanted.owner, identifier)}`;
  return server.step([
    `${head} LOCATION ${literal(folder)}${wanted.options?.size ? ` WITH ${optionList(wanted.options)}` : ""}`,
  ]);
}

interface Alteration {
  readonly new_name?: string | undefined;
  readonly new_owner?: string | undefined;
  readonly set_option?: Dict | undefined;
  readonly reset_option?: string | undefined;
}

function alterStep(
  server: Psql,
  tablespace: string,
  { new_name, new_owner, set_option, reset_option }: Alteration,
): Step {
  const actions = [
    clause("OWNER TO", new_owner, identifier),
    set_option?.size ? ` SET ${optionList(set_option)}` : "",
    clause("RESET", reset_option, (option) => `(${identifier(option)})`),
    clause("RENAME TO", new_name, identifier),
  ];
  return server.transaction(
    actions.filter(Boolean).map((action) => `ALTER TABLESPACE ${identifier(tablespace)}${action}`),
  );
}

const dropStep = (server: Psql, tablespace: string): Step | undefined =>
  findTablespace(server, tablespace) && server.step([`DROP TABLESPACE ${identifier(tablespace)}`]);

export const tablespaceFunctions = {
  tablespace_list: defineFunction({
    doc: "Return each tablespace's owner, privileges, options and folder.",
    args: loginArgs,
    run: (args, context) => keyedBy("Name", new Psql(context, args).rows(LISTING)),
  }),
  tablespace_exists: defineFunction({
    doc: "Tell whether a tablespace exists.",
    example: "fast",
    args: { name, ...loginArgs },
    run: (args, context) => findTablespace(new Psql(context, args), args.name) !== undefined,
  }),
  tablespace_create: defineFunction({
    doc: "Create a tablespace. It returns False if it exists.",
    example: "fast /srv/fast",
    args: { name, location, options, owner, ...loginArgs },
    run(args, context) {
      const server = new Psql(context, args);
      return !findTablespace(server, args.name) && performIfAny(context, createStep(server, args.location, args));
    },
  }),
  tablespace_alter: defineFunction({
    doc: "Change a tablespace's name, owner or options.",
    example: "fast new_owner=shop",
    args: {
      name,
      ...serverArgs,
      new_name: arg.string("Its new name.").optional(),
      new_owner: owner,
      set_option: options,
      reset_option: arg.string("An option to put back to its default.").optional(),
      runas,
    },
    run: (args, context) => performIfAny(context, alterStep(new Psql(context, args), args.name, args)),
  }),
  tablespace_remove: defineFunction({
    doc: "Remove an empty tablespace. It returns False if there is none.",
    example: "fast",
    args: { name, ...loginArgs },
    run: (args, context) => performIfAny(context, dropStep(new Psql(context, args), args.name)),
  }),
};

const present = defineState({
  doc: "Keep a tablespace in PostgreSQL. It fails if the tablespace is in another folder.",
  args: { name, directory: location, options, owner, ...stateLoginArgs },
  observe(args, context) {
    const server = Psql.forState(context, args);
    return { server, row: findTablespace(server, args.name) };
  },
  plan(args, { server, row }) {
    const subject = `The tablespace ${args.name}`;
    if (!row) return creation(subject, args.name, createStep(server, args.directory, args));
    if (row.Location !== resolve(args.directory)) {
      return refuse(`${subject} is in ${row.Location}, not ${args.directory}. Only a new tablespace can differ.`);
    }
    const held = row.Opts?.slice(1, -1).split(",") ?? [];
    const unmet = new Map<Value, Value>(
      [...(args.options ?? [])].filter(([key, value]) => !held.includes(`${str(key)}=${str(value)}`)),
    );
    const new_owner = args.owner && args.owner !== row.Owner ? args.owner : undefined;
    const report = dict({ owner: new_owner, options: unmet.size > 0 ? unmet : undefined });
    if (report.size === 0) return alreadyPresent(subject);
    return reported(subject, "changed", args.name, report, [
      alterStep(server, args.name, { new_owner, set_option: unmet }),
    ]);
  },
});

const absent = defineState({
  doc: "Keep a tablespace out of PostgreSQL. It fails if the tablespace holds anything.",
  args: { name, ...stateLoginArgs },
  observe: (args, context) => dropStep(Psql.forState(context, args), args.name),
  plan: ({ name }, drop) => removal(`The tablespace ${name}`, name, drop),
});

export const tablespaceStates = { present, absent };
