// Where the database is, and how to get in. No message here may show the password, or the URL that could hold it.
import { statSync } from "node:fs";
import { setOwnVariable } from "../../host/environment.ts";
import { readText } from "../../host/text-file.ts";
import { errorCode, Failure } from "../../value/failure.ts";

const MODES = ["disable", "prefer", "require", "verify-ca", "verify-full"];
const FILES = { sslrootcert: "ca", sslcert: "cert", sslkey: "key" } as const;
const PARAMETERS = ["host", "port", "user", "password", "sslmode", ...Object.keys(FILES)];
/** For `sslrootcert`: the public authorities. */
const SYSTEM_ROOTS = "system";
/** Stands for the host that `postgres://USER@/DATABASE?host=FOLDER` leaves out, since `URL` insists on one. */
const NO_HOST = "no-host.invalid";

let takenPassword: string | undefined;

/** It is taken out of the environment, which runners and pillar's commands inherit. */
function passwordFromEnvironment(isOnlySource: boolean): string {
  const take = (name: string) => {
    takenPassword ||= process.env[name];
    setOwnVariable(name, undefined);
  };
  take("SALTBOX_STORE_PASSWORD");
  // Otherwise this one is meant for some other database.
  if (isOnlySource && !takenPassword) take("PGPASSWORD");
  return takenPassword ?? "";
}

const malformed = (why: string) =>
  new Failure(`The store's address is not a URL such as postgres://USER@HOST:5432/DATABASE: ${why}.`);

function decoded(part: string): string {
  try {
    return decodeURIComponent(part);
  } catch {
    throw malformed("it has a % that two hex digits do not follow");
  }
}

function readSetting(name: string, path: string): string {
  try {
    return readText(path);
  } catch (error) {
    if (error instanceof Failure) throw error;
    throw new Failure(`Cannot read ${path}, which '${name}' names (${errorCode(error)}).`);
  }
}

function readPassword(path: string): string {
  const lines = readSetting("store_password_file", path).replace(/[\r\n]+$/, "");
  if (statSync(path).mode & 0o002) throw new Failure(`Any user can write to ${path}. Run: chmod 600 ${path}`);
  if (lines === "" || /[\r\n\0]/.test(lines))
    throw new Failure(`${path} must hold the database's password on one line, and nothing else.`);
  return lines;
}

/** libpq's names for the parts. A parameter stands over the same part elsewhere in the URL. */
function partsOf(text: string): Map<string, string> {
  if (!/^postgres(?:ql)?:\/\//.test(text)) throw malformed("it starts in another way");
  if (/^[^/]*\/\/(?:[^/]*@)?[^/@?]*,[^/@]*(?:\/[^@]*)?$/.test(text))
    throw malformed("it names several hosts. Give one name that leads to the primary");
  // In a URL's query, a plus would be a space.
  const url = URL.parse(text.replace(/^(\w+:\/\/[^/]*@)(?=\/|:\d)/, `$1${NO_HOST}`).replaceAll("+", "%2B"));
  // A password with one of these unescaped would be taken for the host, the database or a parameter, and shown.
  if (!url || `${url.pathname}${url.search}`.includes("@") || text.includes("#"))
    throw malformed("it cannot be read. In a password, write / ? # @ and % as %2F %3F %23 %40 and %25");
  if ([...url.searchParams.keys()].some((key) => !PARAMETERS.includes(key)))
    throw malformed(`it has a parameter other than ${PARAMETERS.join(", ")}`);
  const { username: user, password, port } = url;
  const host = url.hostname === NO_HOST ? "" : url.hostname.replace(/^\[(.*)\]$/, "$1");
  const own = Object.entries({ user, password, host, port, dbname: url.pathname.slice(1) });
  const all = [...own.map(([name, part]) => [name, decoded(part)] as const), ...url.searchParams];
  if (all.some(([, part]) => /\p{Cc}/u.test(part))) throw malformed("it holds a control character");
  return new Map(all.filter(([, part]) => part !== ""));
}

function modeOf(parts: ReadonlyMap<string, string>, host: string): string {
  const roots = parts.get("sslrootcert");
  const isLocal = /^(?:\/|localhost$|127(?:\.\d+){3}$|::1$)/i.test(host);
  // Whoever can pose as the database can run anything on every minion.
  const mode = parts.get("sslmode") ?? (isLocal && !roots ? "prefer" : "verify-full");
  if (!MODES.includes(mode)) throw malformed(`sslmode is none of ${MODES.join(", ")}`);
  if (parts.has("sslcert") !== parts.has("sslkey")) throw malformed("sslcert and sslkey go together");
  if (mode !== "verify-full" && (roots === SYSTEM_ROOTS || (mode === "verify-ca" && !roots)))
    throw malformed("anyone can get a public authority's certificate. Give sslrootcert a file, or use verify-full");
  // Neither has TLS, as with libpq.
  if (mode === "disable" || host.startsWith("/")) return "disable";
  return roots && mode !== "verify-full" ? "verify-ca" : mode;
}

export class DatabaseAddress {
  /** For messages. */
  readonly name: string;
  private readonly parts: Map<string, string>;
  private readonly database: string;
  private readonly host: string;
  private readonly port: number;
  private readonly mode: string;

  constructor(
    text: string,
    private readonly passwordFile?: string | undefined,
  ) {
    const parts = partsOf(text.trim());
    const [host, database, port = "5432"] = ["host", "dbname", "port"].map((name) => parts.get(name));
    if (!host || !database) throw malformed(`it names no ${host ? "database" : "host"}`);
    if (!/^[1-9]\d*$/.test(port) || Number(port) > 65535) throw malformed("its port is not from 1 to 65535");
    const inherited = passwordFromEnvironment(passwordFile === undefined && !parts.has("password"));
    this.parts = new Map([["password", inherited], ...parts]);
    this.host = host;
    this.database = database;
    this.port = Number(port);
    this.mode = modeOf(parts, host);
    this.name = `the database ${database} at ${host.includes(":") ? `[${host}]` : host}:${port}`;
  }

  /** The files are read each time, so that a new password or certificate needs no restart. */
  options() {
    const { parts, host, port, database, mode, passwordFile } = this;
    const password = passwordFile === undefined ? (parts.get("password") ?? "") : readPassword(passwordFile);
    const tls = mode === "disable" ? {} : this.tls();
    return {
      adapter: "postgres",
      // Bun takes the mode from a URL, and would otherwise look for one in the environment.
      url: `postgres:///?sslmode=${mode}`,
      ...(host.startsWith("/") ? { path: `${host}/.s.PGSQL.${port}` } : { hostname: host }),
      port,
      database,
      username: parts.get("user") ?? database,
      password,
      ...(Object.keys(tls).length > 0 && { tls }),
    } as const;
  }

  private tls(): Bun.TLSOptions {
    // Without this, a variable in the environment can turn the check off.
    const tls: Bun.TLSOptions = this.mode.startsWith("verify") ? { rejectUnauthorized: true } : {};
    for (const [name, option] of Object.entries(FILES)) {
      const path = this.parts.get(name);
      if (path === undefined || (option === "ca" && path === SYSTEM_ROOTS)) continue;
      const text = readSetting(name, path);
      if (!text.includes("-----BEGIN ")) throw new Failure(`${path}, which '${name}' names, is not in PEM form.`);
      tls[option] = text;
    }
    return tls;
  }
}
