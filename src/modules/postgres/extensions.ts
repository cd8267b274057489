// The extensions of a PostgreSQL database, which `maintenance_db` names.
import { defineFunction } from "../../declare/function.ts";
import { defineState } from "../../declare/state.ts";
import type { Step } from "../../declare/steps.ts";
import { type ArgValues, arg } from "../../value/arg.ts";
import { dict } from "../../value/value.ts";
import { alreadyPresent, clause, performIfAny, removal, reported } from "../sql/shared.ts";
import { loginArgs, stateLoginArgs } from "./login.ts";
import { identifier, literal, Psql, type Row } from "./psql.ts";

interface Catalog {
  readonly listing: string;
  readonly key: string;
  readonly adjective: string;
}

const AVAILABLE: Catalog = { listing: "SELECT * FROM pg_available_extensions()", key: "name", adjective: "available" };
const INSTALLED: Catalog = {
  listing: "SELECT *, (SELECT nspname FROM pg_namespace WHERE oid = extnamespace) AS schema_name FROM pg_extension",
  key: "extname",
  adjective: "installed",
};

const name = arg.string("The extension.");
const installArgs = {
  name,
  if_not_exists: arg.boolean("Do not fail if another session installs it first.").default(true),
  schema: arg.string("The schema for its objects. They are moved there if the extension allows it.").optional(),
  ext_version: arg.string("The version to install, or to upgrade an older one to.").optional(),
  from_version: arg.string("The unpackaged version to take over, on servers before 13.").optional(),
};
const dropArgs = {
  name,
  if_exists: arg.boolean("Do not fail if another session removes it first.").default(false),
  restrict: arg.boolean("Fail if anything depends on it.").default(false),
  cascade: arg.boolean("Also remove what depends on it, unless `restrict` is set.").default(true),
};

const find = (server: Psql, { listing, key }: Catalog, extension: string) => server.find(listing, key, extension);

function installStep(
  server: Psql,
  wanted: ArgValues<typeof installArgs>,
  installed: Row | undefined,
): Step | undefined {
  const { schema, ext_version } = wanted;
  const quoted = identifier(wanted.name);
  if (!installed) {
    const options =
      clause("SCHEMA", schema, identifier) +
      clause("VERSION", ext_version, literal) +
      clause("FROM", wanted.from_version, literal);
    return server.step([`CREATE EXTENSION ${wanted.if_not_exists ? "IF NOT EXISTS " : ""}${quoted}${options}`]);
  }
  const moves = installed.extrelocatable === "t" && schema !== installed.schema_name;
  const isOlder = (installed.extversion ?? "").localeCompare(ext_version ?? "", "en", { numeric: true }) < 0;
  const actions = [
    moves && clause("SET SCHEMA", schema, identifier),
    isOlder && clause("UPDATE TO", ext_version, literal),
  ];
  const statements = actions.filter(Boolean).map((action) => `ALTER EXTENSION ${quoted}${action}`);
  return statements.length > 0 ? server.transaction(statements) : undefined;
}

function dropStep(server: Psql, { name, if_exists, restrict, cascade }: ArgValues<typeof dropArgs>): Step | undefined {
  const reach = cascade && !restrict ? "CASCADE" : "RESTRICT";
  return (
    find(server, INSTALLED, name) &&
    server.step([`DROP EXTENSION ${if_exists ? "IF EXISTS " : ""}${identifier(name)} ${reach}`])
  );
}

const lister = ({ listing, key, adjective }: Catalog) =>
  defineFunction({
    doc: `Return the details of each ${adjective} extension.`,
    args: loginArgs,
    run: (args, context) => new Map(new Psql(context, args).rows(listing).map((row) => [row[key] ?? "", dict(row)])),
  });

const getter = (catalog: Catalog) =>
  defineFunction({
    doc: `Return the details of one ${catalog.adjective} extension, or None.`,
    example: "hstore",
    args: { name, ...loginArgs },
    run(args, context) {
      const row = find(new Psql(context, args), catalog, args.name);
      return row ? dict(row) : null;
    },
  });

const tester = (catalog: Catalog) =>
  defineFunction({
    doc: `Tell whether an extension is ${catalog.adjective}.`,
    example: "hstore",
    args: { name, ...loginArgs },
    run: (args, context) => find(new Psql(context, args), catalog, args.name) !== undefined,
  });

export const extensionFunctions = {
  available_extensions: lister(AVAILABLE),
  installed_extensions: lister(INSTALLED),
  get_available_extension: getter(AVAILABLE),
  get_installed_extension: getter(INSTALLED),
  is_available_extension: tester(AVAILABLE),
  is_installed_extension: tester(INSTALLED),
  create_extension: defineFunction({
    doc: "Install, upgrade or move an extension.",
    example: "hstore maintenance_db=shop",
    args: { ...installArgs, ...loginArgs },
    run(args, context) {
      const server = new Psql(context, args);
      performIfAny(context, installStep(server, args, find(server, INSTALLED, args.name)));
      return true;
    },
  }),
  drop_extension: defineFunction({
    doc: "Remove an extension, if it is installed.",
    example: "hstore maintenance_db=shop",
    args: { ...dropArgs, ...loginArgs },
    run(args, context) {
      performIfAny(context, dropStep(new Psql(context, args), args));
      return true;
    },
  }),
};

const present = defineState({
  doc: "Keep an extension installed in the PostgreSQL database that `maintenance_db` names.",
  args: { ...installArgs, ...stateLoginArgs },
  observe(args, context) {
    const server = Psql.forState(context, args);
    return { server, installed: find(server, INSTALLED, args.name) };
  },
  plan(args, { server, installed }) {
    const subject = `The extension ${args.name}`;
    const step = installStep(server, args, installed);
    const report = installed ? "Upgraded" : "Installed";
    return step ? reported(subject, report.toLowerCase(), args.name, report, [step]) : alreadyPresent(subject);
  },
});

const absent = defineState({
  doc: "Keep an extension out of the PostgreSQL database that `maintenance_db` names.",
  args: { ...dropArgs, ...stateLoginArgs },
  observe: (args, context) => dropStep(Psql.forState(context, args), args),
  plan: ({ name }, drop) => removal(`The extension ${name}`, name, drop),
});

export const extensionStates = { present, absent };
