// Where the database is, and how to get in. No message here may show the password, or the URL that could hold it.
import { statSync } from "node:fs";
import { readText } from "../../host/text-file.ts";
import { errorCode, Failure } from "../../value/failure.ts";

const MODES = ["disable", "prefer", "require", "verify-ca", "verify-full"];
const FILES = { sslrootcert: "ca", sslcert: "cert", sslkey: "key" } as const;
const PARAMETERS = ["sslmode", "host", "password", ...Object.keys(FILES)];
const PASSWORD_VARIABLE = "SALTBOX_STORE_PASSWORD";

/** Taken out of the environment, which runners and pillar's commands inherit. */
const givenPassword = process.env[PASSWORD_VARIABLE];
delete process.env[PASSWORD_VARIABLE];

const malformed = (why: string) =>
  new Failure(`'store' is not a URL such as postgres://USER@HOST:5432/DATABASE: ${why}.`);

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

export class DatabaseAddress {
  /** For messages. */
  readonly name: string;
  private readonly url: URL;
  private readonly database: string;
  private readonly host: string;

  constructor(
    text: string,
    private readonly passwordFile?: string | undefined,
  ) {
    if (!/^postgres(?:ql)?:\/\//.test(text)) throw malformed("it starts in another way");
    const url = URL.parse(text);
    // A password with one of these unescaped would be taken for the host, the database or a parameter, and shown.
    if (!url || `${url.pathname}${url.search}${url.hash}`.includes("@") || url.hash)
      throw malformed("it cannot be read. In a password, write / ? # @ and % as %2F %3F %23 %40 and %25");
    if (url.hostname.includes(",")) throw malformed("it names several hosts. Give one name that leads to the primary");
    const stray = [...url.searchParams.keys()].find((key) => !PARAMETERS.includes(key));
    if (stray !== undefined) throw malformed(`it has a parameter other than ${PARAMETERS.join(", ")}`);
    if (!MODES.includes(url.searchParams.get("sslmode") ?? "prefer"))
      throw malformed(`sslmode is none of ${MODES.join(", ")}`);
    this.url = url;
    this.host = url.searchParams.get("host") ?? decoded(url.hostname).replace(/^\[(.*)\]$/, "$1");
    this.database = decoded(url.pathname.slice(1));
    if (!this.host || !this.database) throw malformed(`it names no ${this.host ? "database" : "host"}`);
    this.name = `the database ${this.database} at ${this.host}:${url.port || 5432}`;
  }

  /** The files are read each time, so that a new password or certificate needs no restart. */
  options() {
    const { url, host, database } = this;
    const isLocal = /^(?:\/|localhost$|127\.[\d.]+$|::1$)/.test(host);
    // Whoever can pose as the database can run anything on every minion.
    const mode = url.searchParams.get("sslmode") ?? (isLocal ? "prefer" : "verify-full");
    const files = Object.entries(FILES).flatMap(([name, option]) => {
      const path = url.searchParams.get(name);
      return path && mode !== "disable" ? [[option, readSetting(name, path)]] : [];
    });
    return {
      adapter: "postgres",
      // Bun takes the mode from a URL, and would otherwise look for one in the environment.
      url: `postgres:///?sslmode=${mode}`,
      hostname: host,
      port: Number(url.port || 5432),
      database,
      username: decoded(url.username) || database,
      password: this.password(),
      ...(files.length > 0 && { tls: Object.fromEntries(files) as Bun.TLSOptions }),
    } as const;
  }

  private password(): string {
    const { url, passwordFile } = this;
    if (passwordFile === undefined)
      return decoded(url.password) || url.searchParams.get("password") || givenPassword || process.env.PGPASSWORD || "";
    const text = readSetting("store_password_file", passwordFile);
    if (statSync(passwordFile).mode & 0o002)
      throw new Failure(`Any user can write to ${passwordFile}. Run: chmod 600 ${passwordFile}`);
    return text.replace(/[\r\n]+$/, "");
  }
}
