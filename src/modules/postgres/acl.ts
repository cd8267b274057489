// Reads who holds which privileges on the objects of a PostgreSQL server.
import { identifier, literal, type Psql } from "./psql.ts";

export const OBJECT_TYPES = [
  "table",
  "sequence",
  "schema",
  "tablespace",
  "language",
  "database",
  "function",
  "group",
] as const;
export type ObjectType = (typeof OBJECT_TYPES)[number];

/** Belonging to a group is treated as its one privilege. */
export const MEMBER = "MEMBER";

/** What `ALL` stands for. */
export const PRIVILEGES: Readonly<Record<ObjectType, readonly string[]>> = {
  table: ["INSERT", "SELECT", "UPDATE", "DELETE", "TRUNCATE", "REFERENCES", "TRIGGER"],
  sequence: ["SELECT", "UPDATE", "USAGE"],
  schema: ["USAGE", "CREATE"],
  tablespace: ["CREATE"],
  language: ["USAGE"],
  database: ["CREATE", "TEMPORARY", "CONNECT"],
  function: ["EXECUTE"],
  group: [MEMBER],
};

export interface Target {
  readonly object_name: string;
  readonly object_type: ObjectType;
  /** The schema of a table, sequence or function. */
  readonly prepend: string;
}

export interface Holding {
  readonly role: string;
  readonly privilege: string;
  readonly isGrantable: boolean;
}

export interface GuardedObject {
  /** As the server quotes it for a statement. */
  readonly sql: string;
  readonly owner: string;
  /** Nothing was ever granted or revoked, so the holdings are the built-in ones. */
  readonly isDefault: boolean;
  readonly holdings: readonly Holding[];
}

export const isWholeSchema = ({ object_name, object_type }: Target): boolean =>
  (object_type === "table" || object_type === "sequence") && object_name.toUpperCase() === "ALL";

/** A query for each object's quoted name, owner, list of privileges, and the letter that `acldefault` knows it by. */
function objectsQuery(target: Target, type: Exclude<ObjectType, "group">): string {
  const { object_name: name, prepend } = target;
  const named = (catalog: string, prefix: string, owner: string, letter: string) =>
    `SELECT quote_ident(${prefix}name), ${owner}, ${prefix}acl, '${letter}' FROM ${catalog} WHERE ${prefix}name = ${literal(name)}`;
  const relations = (kinds: string, letter: string) => `
    SELECT oid::regclass::text, relowner, relacl, '${letter}' FROM pg_class
    WHERE relnamespace = (SELECT oid FROM pg_namespace WHERE nspname = ${literal(prepend)}) AND relkind IN (${kinds})
    ${isWholeSchema(target) ? "" : `AND relname = ${literal(name)}`}`;
  switch (type) {
    case "table":
      return relations("'r', 'p', 'v', 'm', 'f'", "r");
    case "sequence":
      return relations("'S'", "s");
    case "schema":
      return named("pg_namespace", "nsp", "nspowner", "n");
    case "tablespace":
      return named("pg_tablespace", "spc", "spcowner", "t");
    case "language":
      return named("pg_language", "lan", "lanowner", "l");
    case "database":
      return named("pg_database", "dat", "datdba", "d");
    case "function": {
      const qualified = /^[^(]*\./.test(name) ? name : `${identifier(prepend)}.${name}`;
      const lookup = name.includes("(") ? "to_regprocedure" : "to_regproc";
      return `SELECT oid::regprocedure::text, proowner, proacl, 'f' FROM pg_proc WHERE oid = ${lookup}(${literal(qualified)})`;
    }
  }
}

function holdingsQuery(target: Target): string {
  if (target.object_type === "group") {
    return `
      SELECT quote_ident(rolname) AS sql, (
        SELECT json_agg(json_build_object('role', pg_get_userbyid(member), 'privilege', '${MEMBER}', 'isGrantable', admin_option))
        FROM pg_auth_members WHERE roleid = r.oid) AS holdings
      FROM pg_roles r WHERE rolname = ${literal(target.object_name)}`;
  }
  return `
    SELECT sql, pg_get_userbyid(owner) AS owner, acl IS NULL AS is_default, (
      SELECT json_agg(json_build_object('role', CASE grantee WHEN 0 THEN 'public' ELSE pg_get_userbyid(grantee) END,
        'privilege', privilege_type, 'isGrantable', is_grantable))
      FROM aclexplode(coalesce(acl, acldefault(letter::"char", owner)))) AS holdings
    FROM (${objectsQuery(target, target.object_type)}) object (sql, owner, acl, letter)`;
}

export const readObjects = (server: Psql, target: Target): GuardedObject[] =>
  server.rows(holdingsQuery(target)).map(({ sql = "", owner = "", is_default, holdings }) => ({
    sql,
    owner,
    isDefault: is_default === "t",
    holdings: JSON.parse(holdings || "[]"),
  }));
