// The databases of a PostgreSQL server.
import { defineFunction } from "../../declare/function.ts";
import { defineState, refuse } from "../../declare/state.ts";
import type { Step } from "../../declare/steps.ts";
import { type ArgValues, arg } from "../../value/arg.ts";
import { alreadyPresent, clause, creation, performIfAny, removal, reported } from "../sql/shared.ts";
import { accountArgs, loginArgs, runas, serverArgs, stateLoginArgs } from "./login.ts";
import { identifier, keyedBy, literal, Psql } from "./psql.ts";

const LISTING = `
  SELECT datname AS "Name", pg_get_userbyid(datdba) AS "Owner", pg_encoding_to_char(encoding) AS "Encoding",
    datcollate AS "Collate", datctype AS "Ctype", datacl AS "Access privileges",
    (SELECT spcname FROM pg_tablespace WHERE oid = dattablespace) AS "Tablespace"
  FROM pg_database`;

/** Leaves out the system's objects, those of extensions, and sequences, which follow the column that owns them. */
const OWNED_OBJECTS = `
  SELECT CASE WHEN type LIKE '% type' THEN 'type' ELSE type END AS type, identity
  FROM (
    SELECT tableoid, oid, oid AS space FROM pg_namespace
    UNION ALL SELECT tableoid, oid, relnamespace FROM pg_class WHERE relkind IN ('r', 'p', 'v', 'm', 'f', 'S', 'c')
    UNION ALL SELECT tableoid, oid, pronamespace FROM pg_proc
    UNION ALL SELECT tableoid, oid, typnamespace FROM pg_type WHERE typtype IN ('d', 'e', 'r')
  ) object (catalog, id, space), pg_identify_object(catalog, id, 0)
  WHERE space IN (SELECT oid FROM pg_namespace WHERE nspname !~ '^(pg_|information_schema$)')
    AND NOT EXISTS (SELECT FROM pg_depend WHERE classid = catalog AND objid = id AND objsubid = 0
      AND (deptype = 'e' OR type IN ('sequence', 'function') AND deptype IN ('a', 'i')))`;

const name = arg.string("The database.");
const tablespace = arg.string("Its default tablespace.").optional();
const owner = arg.string("The role that owns it.").optional();
const owner_recurse = arg.boolean("A new owner also gets its schemas, tables, functions and types.").default(false);
const creationArgs = {
  tablespace,
  encoding: arg.string("Its encoding, such as `UTF8`.").optional(),
  lc_collate: arg.string("The locale that it sorts by.").optional(),
  lc_ctype: arg.string("The locale that it classifies characters by.").optional(),
  owner,
  template: arg.string("The database that it starts as a copy of.").optional(),
};

const findDatabase = (server: Psql, database: string) => server.find(LISTING, "Name", database);

function createStep(server: Psql, database: string, wanted: ArgValues<typeof creationArgs>): Step {
  const options = [
    clause("TABLESPACE", wanted.tablespace, identifier),
    clause("OWNER", wanted.owner, identifier),
    clause("TEMPLATE", wanted.template, identifier),
    clause("ENCODING", wanted.encoding, literal),
    clause("LC_COLLATE", wanted.lc_collate, literal),
    clause("LC_CTYPE", wanted.lc_ctype, literal),
  ];
  return server.step([`CREATE DATABASE ${identifier(database)}${options.join("")}`]);
}

function ownerStep(server: Psql, database: string, role: string, isRecursive: boolean): Step {
  const itself = `ALTER DATABASE ${identifier(database)} OWNER TO ${identifier(role)}`;
  if (!isRecursive) return server.step([itself]);
  const each = `SELECT format('ALTER %s %s OWNER TO %I', type, identity, ${literal(role)}) FROM (${OWNED_OBJECTS}) owned`;
  return server.transaction([itself, `${each} \\gexec\n`], database);
}

interface Alteration {
  readonly name: string;
  readonly owner: string | undefined;
  readonly owner_recurse: boolean;
  readonly tablespace: string | undefined;
}

const alterSteps = (server: Psql, { name, owner, owner_recurse, tablespace }: Alteration): Step[] => [
  ...(tablespace ? [server.step([`ALTER DATABASE ${identifier(name)} SET TABLESPACE ${identifier(tablespace)}`])] : []),
  ...(owner ? [ownerStep(server, name, owner, owner_recurse)] : []),
];

const dropStep = (server: Psql, database: string): Step | undefined =>
  findDatabase(server, database) &&
  server.step([
    `SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = ${literal(database)} AND pid <> pg_backend_pid()`,
    `DROP DATABASE ${identifier(database)}`,
  ]);

export const databaseFunctions = {
  db_list: defineFunction({
    doc: "Return each database's owner, encoding, locales, privileges and tablespace.",
    args: loginArgs,
    run: (args, context) => keyedBy("Name", new Psql(context, args).rows(LISTING)),
  }),
  db_exists: defineFunction({
    doc: "Tell whether a database exists.",
    example: "shop",
    args: { name, ...loginArgs },
    run: (args, context) => findDatabase(new Psql(context, args), args.name) !== undefined,
  }),
  db_create: defineFunction({
    doc: "Create a database. It returns False if it exists.",
    example: "shop owner=shop",
    args: { name, ...serverArgs, ...creationArgs, runas },
    run(args, context) {
      const server = new Psql(context, args);
      return !findDatabase(server, args.name) && performIfAny(context, createStep(server, args.name, args));
    },
  }),
  db_alter: defineFunction({
    doc: "Change a database's owner or tablespace.",
    example: "shop owner=sales",
    args: { name, ...serverArgs, tablespace, owner, owner_recurse, runas },
    run(args, context) {
      performIfAny(context, ...alterSteps(new Psql(context, args), args));
      return true;
    },
  }),
  db_remove: defineFunction({
    doc: "End a database's connections, and remove it. It returns False if there is none.",
    example: "shop",
    args: { name, ...loginArgs },
    run: (args, context) => performIfAny(context, dropStep(new Psql(context, args), args.name)),
  }),
  owner_to: defineFunction({
    doc: "Give a role a database, with its schemas, tables, functions and types.",
    example: "shop sales",
    args: { dbname: name, ownername: arg.string("The role."), ...accountArgs },
    run: (args, context) =>
      performIfAny(context, ownerStep(new Psql(context, args), args.dbname, args.ownername, true)),
  }),
};

const present = defineState({
  doc: "Keep a database in PostgreSQL. It fails if the encoding or a locale differs, since those cannot change.",
  args: { name, ...creationArgs, owner_recurse, ...stateLoginArgs },
  observe(args, context) {
    const server = Psql.forState(context, args);
    // The server knows that `utf-8` and `unicode` are UTF8.
    const encoding = `pg_encoding_to_char(pg_char_to_encoding(${literal(args.encoding ?? "")}))`;
    return { server, row: server.find(`SELECT *, ${encoding} AS asked FROM (${LISTING}) d`, "Name", args.name) };
  },
  plan(args, { server, row }) {
    const subject = `The database ${args.name}`;
    if (!row) return creation(subject, args.name, createStep(server, args.name, args));
    const differing = (wanted: string | undefined, column: string) => (wanted === row[column] ? undefined : wanted);
    const fixed = { Encoding: row.asked || args.encoding, Collate: args.lc_collate, Ctype: args.lc_ctype };
    const [column, wanted] = Object.entries(fixed).find(([column, wanted]) => differing(wanted, column)) ?? [];
    if (column)
      return refuse(`${subject} has ${column} ${row[column]}, not ${wanted}. Only a new database can differ.`);
    const steps = alterSteps(server, {
      ...args,
      owner: differing(args.owner, "Owner"),
      tablespace: differing(args.tablespace, "Tablespace"),
    });
    return steps.length > 0
      ? reported(subject, "changed", args.name, "Parameters changed", steps)
      : alreadyPresent(subject);
  },
});

const absent = defineState({
  doc: "Keep a database out of PostgreSQL. Its connections are ended.",
  args: { name, ...stateLoginArgs },
  observe: (args, context) => dropStep(Psql.forState(context, args), args.name),
  plan: ({ name }, drop) => removal(`The database ${name}`, name, drop),
});

export const databaseStates = { present, absent };
