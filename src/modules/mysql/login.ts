// Works out which MySQL or MariaDB server to reach, and as whom: from arguments, settings and an option file.
import type { Context } from "../../declare/context.ts";
import { statOf } from "../../host/entry.ts";
import { readText } from "../../host/text-file.ts";
import { type ArgValues, arg } from "../../value/arg.ts";
import { Missing } from "../../value/failure.ts";
import { setting } from "../sql/shared.ts";

const part = (what: string, key: string) => arg.string(`${what}. By default, the setting \`mysql.${key}\`.`).optional();

export const loginArgs = {
  connection_host: part("The server", "host"),
  connection_port: part("The server's port", "port"),
  connection_user: part("The user to log in as", "user"),
  connection_pass: part("The password to log in with", "pass"),
  connection_db: part("The database to start in", "db"),
  connection_unix_socket: part("The local server's socket", "unix_socket"),
  connection_default_file: part("An option file with the login, such as /etc/mysql/debian.cnf", "default_file"),
  connection_default_group: part("A group of that file to read besides `client`", "default_group"),
  connection_charset: arg
    .custom("Text always travels as utf8mb4, which serves for each form of UTF-8.", "a form of utf8", (value) =>
      typeof value === "string" && /^(utf-?8(mb[34])?)?$/i.test(value) ? value : undefined,
    )
    .optional(),
  client_flags: arg.unsupported("The client program chooses its own flags.", null),
};
export type Login = Partial<ArgValues<typeof loginArgs>>;

const DEFAULT_PORT = "3306";
const FILE_OPTIONS =
  /^(host|port|user|password|database|socket|ssl(-(ca|capath|cert|cipher|key|mode|verify-server-cert))?)$/;
const ESCAPES: Readonly<Record<string, string>> = { b: "\b", n: "\n", r: "\r", s: " ", t: "\t" };

function optionValue(text: string): string {
  const bare = /^(["'])(.*)\1\s*(#.*)?$/.exec(text)?.[2] ?? text.replace(/\s*#.*/, "");
  return bare.replace(/\\([bnrst\\"'])/g, (_, letter: string) => ESCAPES[letter] ?? letter);
}

/** The client could read it, but then its password would win over one that is given, which only an argument could undo. */
function readOptionFile(path: string, group: string | undefined): Map<string, string> {
  if (!statOf(path, true)) throw new Missing(`The option file ${path} does not exist.`);
  const options = new Map<string, string>();
  let section = "";
  for (const line of readText(path).split("\n")) {
    section = /^\s*\[(.*?)\]/.exec(line)?.[1] ?? section;
    const [, key = "", value = "1"] = /^([\w-]+)\s*(?:=\s*(.*))?$/.exec(line.trim()) ?? [];
    const name = key.replaceAll("_", "-");
    if ((section === "client" || section === group) && FILE_OPTIONS.test(name)) options.set(name, optionValue(value));
  }
  return options;
}

/** The client's options by name. As in Salt, an option file given as an argument turns the settings off. */
export function clientOptions(context: Context, login: Login): Map<string, string> {
  const given = (key: "host" | "port" | "user" | "pass" | "db" | "unix_socket" | "default_file" | "default_group") =>
    login[`connection_${key}`] ?? (login.connection_default_file ? undefined : setting(context, `mysql.${key}`));
  const file = given("default_file");
  const options = file ? readOptionFile(file, given("default_group")) : new Map<string, string>();
  const stronger = {
    host: given("host"),
    port: given("port"),
    user: given("user"),
    password: given("pass"),
    database: given("db"),
    socket: given("unix_socket"),
  };
  for (const [name, value] of Object.entries(stronger)) if (value) options.set(name, value);
  // Clients disagree on whether `localhost` with a port means the socket.
  const isLocal = (options.get("host") ?? "localhost") === "localhost";
  const usesSocket = isLocal && (options.has("socket") || (options.get("port") ?? DEFAULT_PORT) === DEFAULT_PORT);
  return options.set("protocol", usesSocket ? "socket" : "tcp");
}
