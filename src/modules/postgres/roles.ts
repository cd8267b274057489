// Users and groups, both of which are roles to PostgreSQL.
import { defineFunction } from "../../declare/function.ts";
import { defineState, type Plan } from "../../declare/state.ts";
import type { Step } from "../../declare/steps.ts";
import { type ArgValues, arg } from "../../value/arg.ts";
import { type Dict, dict, type Value } from "../../value/value.ts";
import { alreadyPresent, clause, creation, performIfAny, removal, reported } from "../sql/shared.ts";
import { loginArgs, runas, serverArgs, stateLoginArgs } from "./login.ts";
import { isStoredAs, type Method, storedForm } from "./passwords.ts";
import { identifier, literal, Psql, type Row } from "./psql.ts";

type Kind = "user" | "group";

const FLAGS = [
  { name: "superuser", keyword: "SUPERUSER", column: "rolsuper", title: "superuser" },
  { name: "inherit", keyword: "INHERIT", column: "rolinherit", title: "inherits privileges" },
  { name: "createroles", keyword: "CREATEROLE", column: "rolcreaterole", title: "can create roles" },
  { name: "createdb", keyword: "CREATEDB", column: "rolcreatedb", title: "can create databases" },
  { name: "login", keyword: "LOGIN", column: "rolcanlogin", title: "can login" },
  { name: "replication", keyword: "REPLICATION", column: "rolreplication", title: "replication" },
] as const;

const METHODS = new Map<Value, Method>([
  [true, "md5"],
  ["md5", "md5"],
  ["scram-sha-256", "scram-sha-256"],
  [false, "scram-sha-256"],
]);

const flag = (ability: string) => arg.boolean(`Whether it ${ability}.`).optional();
const name = arg.string("The role.");
const createdb = flag("may create databases");
const createroles = flag("may create roles");
const superuser = flag("is a superuser");
const replication = flag("may stream replication");
const inherit = flag("has the privileges of its groups");
const login = flag("may log in. A new user may, and a new group may not");
const connlimit = arg.integer("How many connections it may have, or -1 for any number.", -1).optional();
const valid_until = arg.string("When its password expires, or `infinity`.").optional();
const encrypted = arg
  .custom(
    "How the password is stored: `scram-sha-256`, or `md5` (the default, and True). False means `scram-sha-256`, as servers no longer store plain text.",
    "scram-sha-256, md5, True or False",
    (value) => METHODS.get(value),
  )
  .optional();
const rolepassword = arg
  .custom("Its password, plain or hashed. False removes it.", "text or False", (value) =>
    value === false ? value : arg.string("").parts.convert(value),
  )
  .optional();
const groups = arg
  .custom("Groups to join, as a list or with commas between. It leaves none.", "text or a list of texts", (value) =>
    typeof value === "string" ? value.split(",").filter(Boolean) : arg.strings("").parts.convert(value),
  )
  .optional();

const traitArgs = { createdb, createroles, encrypted, superuser, replication, inherit, login, groups };
type Traits = Partial<
  ArgValues<
    typeof traitArgs & {
      connlimit: typeof connlimit;
      valid_until: typeof valid_until;
      rolepassword: typeof rolepassword;
    }
  >
>;

/** Only a superuser may read pg_authid, so it is left alone unless the password is wanted. */
const listing = (withPassword: boolean, moreColumns = "") => `
  SELECT r.*, rolvaliduntil::timestamp(0) AS expiry${moreColumns},
    to_json(ARRAY(SELECT DISTINCT pg_get_userbyid(roleid) FROM pg_auth_members WHERE member = r.oid)) AS groups
    ${withPassword ? ", (SELECT rolpassword FROM pg_authid WHERE oid = r.oid) AS password" : ""}
  FROM pg_roles r`;

const findRole = (server: Psql, role: string) => server.find(listing(false), "rolname", role);
const groupsOf = (row: Row): string[] => JSON.parse(row.groups ?? "[]");

const describe = (row: Row): Dict =>
  dict({
    ...Object.fromEntries(FLAGS.map(({ title, column }) => [title, row[column] === "t"])),
    "can update system catalogs": null,
    connections: Number(row.rolconnlimit),
    "expiry time": /^\d/.test(row.expiry ?? "") ? row.expiry : null,
    "defaults variables": row.rolconfig,
    password: row.password,
    groups: groupsOf(row),
  });

function roleStep(server: Psql, verb: "CREATE" | "ALTER", role: string, traits: Traits): Step {
  const { connlimit, valid_until, rolepassword, encrypted, groups = [] } = traits;
  const quoted = identifier(role);
  const options = [
    ...FLAGS.map(({ name, keyword }) => (traits[name] === undefined ? "" : ` ${traits[name] ? "" : "NO"}${keyword}`)),
    clause("CONNECTION LIMIT", connlimit?.toString(), String),
    clause("VALID UNTIL", valid_until, literal),
  ].join("");
  const statements = verb === "CREATE" || options ? [`${verb} ROLE ${quoted}${options}`] : [];
  // A statement of its own, since a complaint about another option quotes the line.
  if (rolepassword)
    statements.push(`ALTER ROLE ${quoted} PASSWORD ${literal(storedForm(role, rolepassword, encrypted))}`);
  if (rolepassword === false) statements.push(`ALTER ROLE ${quoted} PASSWORD NULL`);
  return server.transaction([...statements, ...groups.map((group) => `GRANT ${identifier(group)} TO ${quoted}`)]);
}

const createStep = (server: Psql, kind: Kind, role: string, traits: Traits): Step =>
  roleStep(server, "CREATE", role, { ...traits, login: traits.login ?? kind === "user" });

const dropStep = (server: Psql, role: string): Step | undefined =>
  findRole(server, role) && server.step([`DROP ROLE ${identifier(role)}`]);

function create(server: Psql, kind: Kind, role: string, traits: Traits): Step | undefined {
  return findRole(server, role) ? undefined : createStep(server, kind, role, traits);
}

function update(server: Psql, role: string, traits: Traits): Step | undefined {
  const row = findRole(server, role);
  return row && roleStep(server, "ALTER", role, { ...traits, ...differingFlags(traits, row) });
}

/** The others are undefined: merely to mention SUPERUSER takes a superuser. */
const differingFlags = (traits: Traits, row: Row): Record<string, boolean | undefined> =>
  Object.fromEntries(
    FLAGS.map(({ name, column }) => [name, traits[name] === (row[column] === "t") ? undefined : traits[name]]),
  );

const return_password = arg.boolean("Include the password's hash, which takes a superuser.").default(false);
const leading = { ...serverArgs, createdb, createroles };
const userTrailing = { replication, rolepassword, valid_until, groups, runas };
const groupTrailing = { superuser, replication, rolepassword, groups, runas };

export const roleFunctions = {
  user_list: defineFunction({
    doc: "Return each role's attributes and groups.",
    args: { ...loginArgs, return_password },
    run: (args, context) =>
      new Map(
        new Psql(context, args).rows(listing(args.return_password)).map((row) => [row.rolname ?? "", describe(row)]),
      ),
  }),
  role_get: defineFunction({
    doc: "Return one role's attributes and groups, or None.",
    example: "shop",
    args: { name, ...loginArgs, return_password },
    run(args, context) {
      const row = new Psql(context, args).find(listing(args.return_password), "rolname", args.name);
      return row ? describe(row) : null;
    },
  }),
  user_exists: defineFunction({
    doc: "Tell whether a role exists.",
    example: "shop",
    args: { name, ...loginArgs },
    run: (args, context) => findRole(new Psql(context, args), args.name) !== undefined,
  }),
  user_create: defineFunction({
    doc: "Create a user. It returns False if the role exists.",
    example: "shop createdb=True",
    args: { username: name, ...leading, inherit, login, connlimit, encrypted, superuser, ...userTrailing },
    run: (args, context) => performIfAny(context, create(new Psql(context, args), "user", args.username, args)),
  }),
  user_update: defineFunction({
    doc: "Change a user. It returns False if there is none.",
    example: "shop connlimit=20",
    args: { username: name, ...leading, encrypted, superuser, inherit, login, connlimit, ...userTrailing },
    run: (args, context) => performIfAny(context, update(new Psql(context, args), args.username, args)),
  }),
  user_remove: defineFunction({
    doc: "Remove a user. It returns False if there is none.",
    example: "shop",
    args: { username: name, ...loginArgs },
    run: (args, context) => performIfAny(context, dropStep(new Psql(context, args), args.username)),
  }),
  group_create: defineFunction({
    doc: "Create a group. It returns False if the role exists.",
    example: "readers",
    args: { groupname: name, ...leading, encrypted, login, inherit, ...groupTrailing },
    run: (args, context) => performIfAny(context, create(new Psql(context, args), "group", args.groupname, args)),
  }),
  group_update: defineFunction({
    doc: "Change a group. It returns False if there is none.",
    example: "readers createdb=False",
    args: { groupname: name, ...leading, encrypted, inherit, login, ...groupTrailing },
    run: (args, context) => performIfAny(context, update(new Psql(context, args), args.groupname, args)),
  }),
  group_remove: defineFunction({
    doc: "Remove a group. It returns False if there is none.",
    example: "readers",
    args: { groupname: name, ...loginArgs },
    run: (args, context) => performIfAny(context, dropStep(new Psql(context, args), args.groupname)),
  }),
};

const groupArgs = {
  name,
  ...traitArgs,
  password: rolepassword,
  refresh_password: arg.boolean("Set the password on every run, for servers that hide the stored one.").default(false),
  ...stateLoginArgs,
};
const userArgs = {
  ...groupArgs,
  default_password: arg.string("The password of a new user, which later runs leave alone.").optional(),
  valid_until,
};
type Wanted = ArgValues<typeof groupArgs> & Partial<ArgValues<typeof userArgs>>;

function observeRole(server: Psql, { name, password, refresh_password, valid_until }: Wanted) {
  const expiry = valid_until
    ? `, coalesce(rolvaliduntil, 'infinity') <> ${literal(valid_until)} AS expiry_differs`
    : "";
  return { server, row: server.find(listing(password !== undefined && !refresh_password, expiry), "rolname", name) };
}

function needsPassword({ name, password, refresh_password, encrypted }: Wanted, stored = ""): boolean {
  if (password === undefined || password === "") return false;
  return refresh_password || (password === false ? stored !== "" : !isStoredAs(stored, name, password, encrypted));
}

function planRole(kind: Kind, wanted: Wanted, { server, row }: ReturnType<typeof observeRole>): Plan {
  const { name, password, encrypted } = wanted;
  const subject = `The ${kind} ${name}`;
  if (!row) {
    const traits = { ...wanted, rolepassword: password ?? wanted.default_password };
    return creation(subject, name, createStep(server, kind, name, traits));
  }
  const held = groupsOf(row);
  const unjoined = wanted.groups?.filter((group) => !held.includes(group));
  const differing = {
    ...differingFlags(wanted, row),
    valid_until: row.expiry_differs === "t" ? wanted.valid_until : undefined,
    groups: unjoined?.length ? unjoined : undefined,
  };
  const setsPassword = needsPassword(wanted, row.password);
  const report = dict({ ...differing, password: setsPassword || undefined });
  if (report.size === 0) return alreadyPresent(subject);
  const traits = { ...differing, encrypted, rolepassword: setsPassword ? password : undefined };
  return reported(subject, "updated", name, report, [roleStep(server, "ALTER", name, traits)]);
}

const statesFor = (kind: Kind, args: typeof groupArgs) => ({
  present: defineState({
    doc: `Keep a ${kind} in PostgreSQL. Attributes that are not given stay as they are.`,
    args,
    observe: (wanted, context) => observeRole(Psql.forState(context, wanted), wanted),
    plan: (wanted, found) => planRole(kind, wanted, found),
  }),
  absent: defineState({
    doc: `Keep a ${kind} out of PostgreSQL.`,
    args: { name, ...stateLoginArgs },
    observe: (wanted, context) => dropStep(Psql.forState(context, wanted), wanted.name),
    plan: ({ name }, drop) => removal(`The ${kind} ${name}`, name, drop),
  }),
});

export const userStates = statesFor("user", userArgs);
export const groupStates = statesFor("group", groupArgs);
