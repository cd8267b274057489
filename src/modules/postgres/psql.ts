// Talks to PostgreSQL through psql. Statements go on stdin, and the login in the environment.
import { join } from "node:path";
import { limits } from "../../config/limits.ts";
import type { Context } from "../../declare/context.ts";
import type { Step } from "../../declare/steps.ts";
import { findProgram } from "../../host/program-path.ts";
import { query, type ToolOptions } from "../../host/query.ts";
import { arg } from "../../value/arg.ts";
import { Failure, Missing } from "../../value/failure.ts";
import { type Dict, dict } from "../../value/value.ts";
import { setting, withoutNul } from "../sql/shared.ts";
import type { Login, StateLogin } from "./login.ts";

/** Each column as PostgreSQL prints it. NULL is empty. */
export type Row = Readonly<Record<string, string>>;

/** The server cuts longer names short, after which they would never be found. */
const NAME_BYTES_MAX = 63;
const CONNECTION_FAILED = 2;
const END_MARK = "end";

export function identifier(name: string): string {
  if (name === "" || Buffer.byteLength(name) > NAME_BYTES_MAX) {
    throw new Failure(
      `${JSON.stringify(name)} cannot be a name in PostgreSQL, which takes 1 to ${NAME_BYTES_MAX} bytes.`,
    );
  }
  return `"${withoutNul(name).replaceAll('"', '""')}"`;
}

/** This form means the same whatever `standard_conforming_strings` is. */
export const literal = (text: string): string => `E'${withoutNul(text).replace(/['\\]/g, "$&$&")}'`;

function parseCsv(text: string): Row[] {
  const lines: string[][] = [];
  let fields: string[] = [];
  for (const [, quoted, plain = "", end] of text.matchAll(/(?:"([^"]*(?:""[^"]*)*)"|([^,\n]*))([,\n])/gy)) {
    fields.push(quoted?.replaceAll('""', '"') ?? plain);
    if (end === ",") continue;
    lines.push(fields);
    fields = [];
  }
  const [header = [], ...rows] = lines;
  return rows.map((row) => Object.fromEntries(header.map((column, index) => [column, row[index] ?? ""])));
}

/** A mapping of each row's `key` column to its other ones. */
export const keyedBy = (key: string, rows: readonly Row[]): Dict =>
  new Map(rows.map(({ [key]: name = "", ...others }) => [name, dict(others)]));

function findPsql(context: Context): string {
  if (findProgram("psql")) return "psql";
  const folder = setting(context, "postgres.bins_dir");
  const found = folder && findProgram(join(folder, "psql"));
  if (!found) throw new Missing("There is no program psql. Install it, or set postgres.bins_dir.");
  return found;
}

export class Psql {
  private readonly argv: readonly string[];
  private readonly options: ToolOptions;

  constructor(context: Context, login: Login) {
    const host = login.host || setting(context, "postgres.host");
    const variables = {
      PGHOST: host,
      PGPORT: login.port || setting(context, "postgres.port"),
      PGUSER: login.user || setting(context, "postgres.user"),
      PGPASSWORD: login.password ?? setting(context, "postgres.pass"),
      // Unlike --dbname, this is never read as a connection string.
      PGDATABASE: login.maintenance_db || setting(context, "postgres.maintenance_db") || "postgres",
      PGCLIENTENCODING: "UTF8",
    };
    const seconds = arg.number("").read("postgres.timeout", setting(context, "postgres.timeout") ?? 0);
    const program = findPsql(context);
    this.argv = [program, "--no-psqlrc", "--no-password", "--quiet", "--set=ON_ERROR_STOP=1"];
    this.options = {
      env: Object.fromEntries(Object.entries(variables).filter(([, value]) => value !== undefined)),
      runas: login.runas || (!host || host.startsWith("/") ? "postgres" : context.runas),
      timeoutMs: seconds * 1000 || undefined,
    };
  }

  /** In a state, `user` is the account to run as, and the login's other parts start with `db_`. */
  static forState(context: Context, args: StateLogin): Psql {
    const { user: runas, maintenance_db, db_user: user, db_password: password, db_host: host, db_port: port } = args;
    return new Psql(context, { runas, maintenance_db, user, password, host, port });
  }

  rows(select: string, { preamble = "", timeoutMs = limits.systemQueryMsMax } = {}): Row[] {
    const copy = `${preamble}COPY (${select}\n) TO STDOUT WITH CSV HEADER`;
    // \gexec sends the text with no psql command or variable read in it. The mark keeps trailing blanks from a trim.
    const stdin = `SET datestyle = ISO;\nSELECT ${literal(copy)} \\gexec\n\\echo ${END_MARK}\n`;
    const { retcode, stdout, stderr } = query(this.argv, {
      ...this.options,
      stdin,
      timeoutMs: this.options.timeoutMs ?? timeoutMs,
    });
    if (retcode === CONNECTION_FAILED) throw new Missing(`Cannot connect to PostgreSQL: ${stderr}`);
    if (retcode !== 0) throw new Failure(`PostgreSQL refused a query: ${stderr}`);
    return parseCsv(stdout.slice(0, -END_MARK.length));
  }

  /** The row of a listing that has this name in its `key` column. */
  find(listing: string, key: string, name: string): Row | undefined {
    return this.rows(`SELECT * FROM (${listing}) listing WHERE ${identifier(key)}::text = ${literal(name)}`)[0];
  }

  /** For statements that cannot be part of a transaction. */
  step(statements: readonly string[], database?: string): Step {
    const env = database === undefined ? this.options.env : { ...this.options.env, PGDATABASE: database };
    return { op: "tool", argv: this.argv, ...this.options, env, stdin: statements.map((sql) => `${sql};\n`).join("") };
  }

  transaction(statements: readonly string[], database?: string): Step {
    return this.step(["BEGIN", ...statements, "COMMIT"], database);
  }
}
