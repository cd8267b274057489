// The databases of a MySQL or MariaDB server.
import { defineFunction } from "../../declare/function.ts";
import { change, defineState } from "../../declare/state.ts";
import type { Step } from "../../declare/steps.ts";
import { type ArgValues, arg } from "../../value/arg.ts";
import { Failure } from "../../value/failure.ts";
import { dict } from "../../value/value.ts";
import { alreadyPresent, clause, creation, performIfAny, removal } from "../sql/shared.ts";
import { Client, identifier, literal } from "./client.ts";
import { loginArgs } from "./login.ts";

const SYSTEM_DATABASES = ["mysql", "information_schema", "performance_schema"];

const name = arg.string("The database.");
const databaseArgs = {
  name,
  character_set: arg.string("Its default character set, such as `utf8mb4`.").optional(),
  collate: arg.string("Its default collation.").optional(),
  ...loginArgs,
};
type Wanted = ArgValues<typeof databaseArgs>;

function findDatabase(client: Client, database: string) {
  const [row] = client.rows(`
    SELECT DEFAULT_CHARACTER_SET_NAME AS character_set, DEFAULT_COLLATION_NAME AS collation
    FROM information_schema.SCHEMATA WHERE SCHEMA_NAME = ${literal(database)}`);
  return row && { character_set: row.get("character_set") ?? "", collate: row.get("collation") ?? "" };
}

const defineStep = (client: Client, verb: "CREATE" | "ALTER", { name, character_set, collate }: Wanted): Step =>
  client.step([
    `${verb} DATABASE ${identifier(name)}${clause("CHARACTER SET", character_set, literal)}${clause("COLLATE", collate, literal)}`,
  ]);

function dropStep(client: Client, database: string): Step | undefined {
  if (SYSTEM_DATABASES.includes(database)) throw new Failure(`The server's own database ${database} is never removed.`);
  return findDatabase(client, database) && client.step([`DROP DATABASE ${identifier(database)}`]);
}

const maintenance = (verb: string) =>
  defineFunction({
    doc: `Run ${verb} TABLE on one table, or on each of a database, and return the server's reports.`,
    example: "shop orders",
    args: { name, table: arg.string("The table.").optional(), ...loginArgs },
    run(args, context) {
      const client = new Client(context, args);
      const database = identifier(args.name);
      const report = (table: string) => client.results(`${verb} TABLE ${database}.${identifier(table)}`)[0] ?? [];
      return args.table ? report(args.table) : client.column(`SHOW TABLES IN ${database}`).map(report);
    },
  });

export const databaseFunctions = {
  db_list: defineFunction({
    doc: "Return the names of the databases.",
    args: loginArgs,
    run: (args, context) => new Client(context, args).column("SHOW DATABASES"),
  }),
  db_exists: defineFunction({
    doc: "Tell whether a database exists.",
    example: "shop",
    args: { name, ...loginArgs },
    run: (args, context) => findDatabase(new Client(context, args), args.name) !== undefined,
  }),
  db_get: defineFunction({
    doc: "Return a database's character set and collation, or an empty mapping.",
    example: "shop",
    args: { name, ...loginArgs },
    run: (args, context) => dict(findDatabase(new Client(context, args), args.name)),
  }),
  db_tables: defineFunction({
    doc: "Return the names of a database's tables, or False if there is no such database.",
    example: "shop",
    args: { name, ...loginArgs },
    run(args, context) {
      const client = new Client(context, args);
      return findDatabase(client, args.name) ? client.column(`SHOW TABLES IN ${identifier(args.name)}`) : false;
    },
  }),
  db_create: defineFunction({
    doc: "Create a database. It returns False if it exists.",
    example: "shop utf8mb4",
    args: databaseArgs,
    run(args, context) {
      const client = new Client(context, args);
      return !findDatabase(client, args.name) && performIfAny(context, defineStep(client, "CREATE", args));
    },
  }),
  alter_db: defineFunction({
    doc: "Change a database's default character set or collation. It returns False if given neither.",
    example: "shop utf8mb4 utf8mb4_bin",
    args: databaseArgs,
    run: (args, context) =>
      Boolean(args.character_set || args.collate) &&
      performIfAny(context, defineStep(new Client(context, args), "ALTER", args)),
  }),
  db_remove: defineFunction({
    doc: "Remove a database. It returns False if there is none.",
    example: "shop",
    args: { name, ...loginArgs },
    run: (args, context) => performIfAny(context, dropStep(new Client(context, args), args.name)),
  }),
  db_check: maintenance("CHECK"),
  db_optimize: maintenance("OPTIMIZE"),
  db_repair: maintenance("REPAIR"),
};

/** The pair that the server would settle on. It fills in the half that is not given, and knows that utf8 is an alias. */
function resolvedPair(client: Client, { character_set, collate }: Wanted) {
  const names = `SET NAMES ${literal(character_set || (collate ?? "").replace(/_.*/s, ""))}${clause("COLLATE", collate, literal)}`;
  const [row] = client.rows(
    `${names}; SELECT @@character_set_connection AS character_set, @@collation_connection AS collation`,
  );
  return { character_set: row?.get("character_set") ?? "", collate: row?.get("collation") ?? "" };
}

const present = defineState({
  doc: "Keep a database in MySQL or MariaDB. A new character set or collation applies to tables made later.",
  args: databaseArgs,
  observe(args, context) {
    const client = new Client(context, args);
    const found = findDatabase(client, args.name);
    const isMet = (key: "character_set" | "collate") => !args[key] || args[key] === found?.[key];
    return {
      client,
      found,
      goal: found && !(isMet("character_set") && isMet("collate")) ? resolvedPair(client, args) : found,
    };
  },
  plan(args, { client, found, goal }) {
    const subject = `The database ${args.name}`;
    if (!found || !goal) return creation(subject, args.name, defineStep(client, "CREATE", args));
    const deciding = args.collate ? "collate" : "character_set";
    if (found[deciding] === goal[deciding]) return alreadyPresent(subject);
    const difference = (key: "character_set" | "collate") =>
      found[key] === goal[key] ? undefined : dict({ before: found[key], now: goal[key] });
    const changes = dict({ collate: difference("collate"), character_set: difference("character_set") });
    return change([defineStep(client, "ALTER", args)], changes, {
      pending: `${subject} would be changed`,
      done: `${subject} was changed`,
    });
  },
});

const absent = defineState({
  doc: "Keep a database out of MySQL or MariaDB.",
  args: { name, ...loginArgs },
  observe: (args, context) => dropStep(new Client(context, args), args.name),
  plan: ({ name }, drop) => removal(`The database ${name}`, name, drop),
});

export const databaseStates = { present, absent };
