// Grants and revokes privileges in MySQL or MariaDB.
import type { Context } from "../../declare/context.ts";
import { defineFunction } from "../../declare/function.ts";
import { defineState, unchanged } from "../../declare/state.ts";
import type { Step } from "../../declare/steps.ts";
import { type ArgValues, arg } from "../../value/arg.ts";
import { Missing } from "../../value/failure.ts";
import { str } from "../../value/repr.ts";
import { isDict, isTruthy, itemsOf, type Value } from "../../value/value.ts";
import { performIfAny, reported } from "../sql/shared.ts";
import { Client, literal } from "./client.ts";
import {
  ALL,
  GRANT_OPTION,
  type Grant,
  type Privilege,
  parseGrantLine,
  parsePrivileges,
  parseTarget,
  privilegesSql,
} from "./grant-syntax.ts";
import { type Login, loginArgs } from "./login.ts";
import { type Account, accountArgs, accountSql, findAccount } from "./users.ts";

/** MariaDB takes either name, and which one it shows depends on its version. */
const SYNONYMS = new Map([
  ["BINLOG MONITOR", "REPLICATION CLIENT"],
  ["REPLICATION REPLICA", "REPLICATION SLAVE"],
  ["REPLICA MONITOR", "SLAVE MONITOR"],
]);

/** MySQL 8 spells out ALL PRIVILEGES on `*.*`. These are the ones that each of its releases has. */
const SPELLED_OUT = `SELECT,INSERT,UPDATE,DELETE,CREATE,DROP,RELOAD,SHUTDOWN,PROCESS,FILE,REFERENCES,INDEX,ALTER,SHOW DATABASES,
  SUPER,CREATE TEMPORARY TABLES,LOCK TABLES,EXECUTE,REPLICATION SLAVE,REPLICATION CLIENT,CREATE VIEW,SHOW VIEW,CREATE ROUTINE,
  ALTER ROUTINE,CREATE USER,EVENT,TRIGGER,CREATE TABLESPACE,CREATE ROLE,DROP ROLE,SYSTEM_VARIABLES_ADMIN`;

function toRequirements(value: Value): string[] | undefined {
  const items = isTruthy(value) ? (itemsOf(value) ?? [value]) : [];
  if (!items.every(isDict)) return undefined;
  const requirements = items
    .flatMap((item) => [...item])
    .filter(([, given]) => isTruthy(given))
    .map(([key, given]) => {
      const word = str(key).toUpperCase();
      if (word === "SSL" || word === "X509") return word;
      return ["CIPHER", "ISSUER", "SUBJECT"].includes(word) ? `${word} ${literal(str(given))}` : undefined;
    });
  return requirements.every((requirement) => requirement !== undefined) ? requirements : undefined;
}

const grantArgs = {
  grant: arg.custom(
    "The privileges, such as `all privileges` or `select, update (price)`.",
    "privileges with commas between",
    (value) => parsePrivileges(arg.strings("").parts.convert(value)?.join(",") ?? ""),
  ),
  database: arg.string("What they are on, such as `shop.*`, `shop.orders` or `*.*`."),
  ...accountArgs,
  grant_option: arg.boolean("Include the right to pass privileges on.").default(false),
  escape: arg
    .boolean("`database` is plain text. If False, it may have backticks, and `_` is a wildcard.")
    .default(true),
};
const ssl_option = arg
  .custom(
    "What the account's connections need, set along with the grant.",
    "a list of mappings of SSL, X509, CIPHER, ISSUER or SUBJECT",
    toRequirements,
  )
  .default([]);
type Request = ArgValues<typeof grantArgs>;

const grantLines = (client: Client, account: Account): string[] | undefined =>
  findAccount(client, account) && client.column(`SHOW GRANTS FOR ${accountSql(account)}`);

function observe(request: Request & Login, context: Context) {
  const target = parseTarget(request.database, request.escape);
  const client = new Client(context, request);
  const grants = grantLines(client, request)
    ?.map(parseGrantLine)
    .filter((grant): grant is Grant => grant?.target.key === target.key);
  const wanted = request.grant_option ? [...request.grant, { name: GRANT_OPTION }] : request.grant;
  return { client, target, wanted, hasAccount: grants !== undefined, grants: grants ?? [] };
}
type Found = ReturnType<typeof observe>;

const keyOf = ({ name, column = "" }: Privilege) => `${SYNONYMS.get(name) ?? name}(${column.toLowerCase()})`;

function lists(grants: readonly Grant[], privilege: Privilege): boolean {
  if (grants.some(({ privileges }) => privileges.some((held) => keyOf(held) === keyOf(privilege)))) return true;
  return privilege.name === ALL && SPELLED_OUT.split(/,\s*/).every((name) => lists(grants, { name }));
}

const holds = (grants: readonly Grant[], privilege: Privilege): boolean =>
  lists(grants, privilege) || (privilege.name !== GRANT_OPTION && !privilege.column && lists(grants, { name: ALL }));

/** USAGE is the name for no privilege, which each account has. */
const isReal = ({ name }: Privilege) => name !== "USAGE";

const isGranted = ({ hasAccount, grants, wanted }: Found, test = holds): boolean =>
  hasAccount && wanted.filter(isReal).every((privilege) => test(grants, privilege));

/** ALL PRIVILEGES cannot share a list with GRANT OPTION. */
function revocations({ target }: Grant, privileges: readonly Privilege[], account: Account): string[] {
  const parts = Map.groupBy(privileges.filter(isReal), ({ name }) => name === GRANT_OPTION).values();
  return Array.from(parts, (part) => `REVOKE ${privilegesSql(part)} ON ${target.sql} FROM ${accountSql(account)}`);
}

function grantStep(found: Found, request: Request & { ssl_option: readonly string[]; revoke_first?: boolean }): Step {
  const account = accountSql(request);
  // Some servers would create it, with no password.
  if (!found.hasAccount) throw new Missing(`There is no user ${request.user}@${request.host} to grant privileges to.`);
  const named = found.wanted.filter(({ name }) => name !== GRANT_OPTION);
  const option = named.length < found.wanted.length ? " WITH GRANT OPTION" : "";
  const grant = `GRANT ${privilegesSql(named) || "USAGE"} ON ${found.target.sql} TO ${account}${option}`;
  const revoked = request.revoke_first
    ? found.grants.flatMap((held) => revocations(held, held.privileges, request))
    : [];
  return found.client.step([
    // Granting first as well keeps a grant that the server refuses from costing the account what it has.
    ...(revoked.length > 0 ? [grant, ...revoked] : []),
    grant,
    ...(request.ssl_option.length > 0 ? [`ALTER USER ${account} REQUIRE ${request.ssl_option.join(" AND ")}`] : []),
  ]);
}

function revokeStep({ client, grants, wanted }: Found, account: Account): Step | undefined {
  const statements = grants.flatMap((grant) => {
    const alike = grants.filter(({ target }) => target.sql === grant.target.sql);
    return alike[0] === grant
      ? revocations(
          grant,
          wanted.filter((privilege) => holds(alike, privilege)),
          account,
        )
      : [];
  });
  return statements.length > 0 ? client.step(statements) : undefined;
}

const withoutHash = (line: string): string => line.replace(/ IDENTIFIED (BY|VIA|WITH) .*?(?= REQUIRE | WITH |$)/s, "");

export const grantFunctions = {
  user_grants: defineFunction({
    doc: "Return an account's grants as statements, without its password's hash, or False if there is no such account.",
    example: "shop",
    args: { ...accountArgs, ...loginArgs },
    run: (args, context) => grantLines(new Client(context, args), args)?.map(withoutHash) ?? false,
  }),
  grant_exists: defineFunction({
    doc: "Tell whether an account was granted privileges on a database or table.",
    example: "select,insert 'shop.*' sales",
    args: { ...grantArgs, ...loginArgs },
    run: (args, context) => isGranted(observe(args, context)),
  }),
  grant_add: defineFunction({
    doc: "Grant privileges to an account.",
    example: "select,insert 'shop.*' sales",
    args: { ...grantArgs, ssl_option, ...loginArgs },
    run: (args, context) => performIfAny(context, grantStep(observe(args, context), args)),
  }),
  grant_revoke: defineFunction({
    doc: "Revoke privileges. It returns False if the account has none of them.",
    example: "insert 'shop.*' sales",
    args: { ...grantArgs, ...loginArgs },
    run: (args, context) => performIfAny(context, revokeStep(observe(args, context), args)),
  }),
};

const name = arg.string("Only a label.");
const subjectOf = ({ grant, database, user, host }: Request) =>
  `The grant of ${privilegesSql(grant)} on ${database} to ${user}@${host}`;

const present = defineState({
  doc: "Keep privileges granted to an account in MariaDB or MySQL. Not yet tested against the real MySQL.",
  args: {
    name,
    ...grantArgs,
    revoke_first: arg
      .boolean("When the grant is made, revoke all else that the account has on `database`.")
      .default(false),
    ssl_option,
    ...loginArgs,
  },
  observe,
  plan: (args, found) =>
    isGranted(found, args.revoke_first ? lists : holds)
      ? unchanged(`${subjectOf(args)} is already present`)
      : reported(subjectOf(args), "added", args.name, "Present", [grantStep(found, args)]),
});

const absent = defineState({
  doc: "Keep privileges from an account in MariaDB or MySQL. `all privileges` acts only if it has them all. Not yet tested against the real MySQL.",
  args: { name, ...grantArgs, ...loginArgs },
  observe,
  plan(args, found) {
    const step = revokeStep(found, args);
    return step
      ? reported(subjectOf(args), "revoked", args.name, "Absent", [step])
      : unchanged(`${subjectOf(args)} is already absent`);
  },
});

export const grantStates = { present, absent };
