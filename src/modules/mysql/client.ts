// Talks to MySQL or MariaDB through its client. Statements go on stdin, and the password in the environment.
import { limits } from "../../config/limits.ts";
import type { Context } from "../../declare/context.ts";
import type { Step } from "../../declare/steps.ts";
import { findProgram } from "../../host/program-path.ts";
import { query, type ToolOptions } from "../../host/query.ts";
import { Failure, Missing } from "../../value/failure.ts";
import { withoutNul } from "../sql/shared.ts";
import { clientOptions, type Login } from "./login.ts";

/** Each column as the server prints it, in order. */
export type Row = Map<string, string | null>;

/** The server turned the login away. An earlier state may yet set its password. */
export class AccessDenied extends Missing {}

const FIXED_OPTIONS = [
  "--no-defaults",
  "--xml",
  // No command of the client is read in the text, and no line ending is changed.
  "--binary-mode",
  "--default-character-set=utf8mb4",
];
/** MariaDB's client would repeat a failed statement, password and all. */
const UNQUOTING_OPTION = "--loose-skip-print-query-on-error";
/** So that quotes and backslashes mean what they do here, whatever the server's own mode. */
const PLAIN_MODE = "--init-command=SET SESSION sql_mode = '', sql_quote_show_create = 1";

const ENTITIES: Readonly<Record<string, string>> = { lt: "<", gt: ">", amp: "&", quot: '"' };

export const identifier = (name: string): string => `\`${withoutNul(name).replaceAll("`", "``")}\``;
export const literal = (text: string): string => `'${withoutNul(text).replace(/['\\]/g, "$&$&")}'`;

const unescaped = (text: string): string =>
  text.replace(/&(lt|gt|amp|quot);/g, (_, name: string) => ENTITIES[name] ?? "");

const parseRow = (xml: string): Row =>
  new Map(
    Array.from(xml.matchAll(/<field name="([^"]*)"(?:>([^<]*)<| xsi:nil)/g), ([, column = "", text]) => [
      unescaped(column),
      text === undefined ? null : unescaped(text),
    ]),
  );

/** Unlike the tab-separated form, XML tells NULL from text. */
const parseResults = (xml: string): Row[][] =>
  xml
    .split("<resultset")
    .slice(1)
    .map((result) => result.split("<row>").slice(1).map(parseRow));

export class Client {
  readonly user: string;
  private readonly argv: readonly string[];
  private readonly options: ToolOptions;

  constructor(context: Context, login: Login) {
    const program = ["mariadb", "mysql"].find((name) => findProgram(name));
    if (!program) throw new Missing("There is no program mariadb or mysql. Install the server's client.");
    const options = clientOptions(context, login);
    this.user = options.get("user") ?? "root";
    this.options = { env: { MYSQL_PWD: options.get("password") } };
    options.delete("password");
    this.argv = [
      program,
      ...FIXED_OPTIONS,
      UNQUOTING_OPTION,
      ...Array.from(options, ([name, value]) => `--${name}=${value}`),
    ];
  }

  /** The rows of each statement that returns any. By default they are a user's own: in the server's mode, and maybe slow. */
  results(stdin: string, modeOptions: readonly string[] = [], timeoutMs = limits.systemChangeMsMax): Row[][] {
    const { retcode, stdout, stderr } = query([...this.argv, ...modeOptions], { ...this.options, stdin, timeoutMs });
    if (retcode === 0) return parseResults(stdout);
    const complaint = stderr.slice(Math.max(0, stderr.search(/^ERROR /m)));
    if (/^ERROR (1045|1698) /.test(complaint)) throw new AccessDenied(`Cannot log in to MySQL: ${complaint}`);
    if (/^ERROR (200[2356]|1049) /.test(complaint)) throw new Missing(`Cannot connect to MySQL: ${complaint}`);
    throw new Failure(`MySQL refused a query: ${complaint}`);
  }

  rows(sql: string): Row[] {
    return this.results(`${sql};\n`, [PLAIN_MODE], limits.systemQueryMsMax)[0] ?? [];
  }

  /** The first column of each row. */
  column(sql: string): string[] {
    return this.rows(sql).map((row) => row.values().next().value ?? "");
  }

  version(): string {
    return this.column("SELECT VERSION()")[0] ?? "";
  }

  step(statements: readonly string[]): Step {
    return {
      op: "tool",
      argv: [...this.argv, PLAIN_MODE],
      ...this.options,
      stdin: statements.map((sql) => `${sql};\n`).join(""),
    };
  }
}
