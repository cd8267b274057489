// The connections of one attempt to use the database. After any loss they are all closed, and never used again.
import { SQL } from "bun";
import { limits } from "../../config/limits.ts";
import { errorCode, Failure, messageOf } from "../../value/failure.ts";
import type { DatabaseAddress } from "./address.ts";

export type Query = <Row>(text: string, ...values: unknown[]) => Promise<Row[]>;

/** A master has a connection for each, so that neither its lease nor the feed waits behind a large statement. */
export type Lane = "lease" | "write" | "feed" | "read";

const READERS = 3;
const SILENCE_MS = limits.databaseStatementMs + limits.databaseConnectMs;

/** PostgreSQL's text holds no NUL and no half of a surrogate pair. */
export const storableText = (text: string): string => text.toWellFormed().replaceAll("\0", "\ufffd");

const storable = (value: unknown): unknown => (typeof value === "string" ? storableText(value) : (value ?? null));

/** Nor does its JSON. Each escape is matched whole, so that an escaped backslash is not taken for the start of one. */
export const storableJson = (value: unknown): string =>
  JSON.stringify(value).replace(/\\(?:u0000|ud[89a-f]..|.)/g, (escaped) => (escaped.length > 2 ? "\ufffd" : escaped));

/** The server's own limit on a statement is of no use if this one connection has gone silent. */
const queryOn =
  (sql: () => SQL, onSilence?: () => void): Query =>
  <Row>(text: string, ...values: unknown[]) =>
    new Promise<Row[]>((resolve, reject) => {
      const answer = sql().unsafe<Row[]>(text, values.map(storable));
      const deadline = setTimeout(() => {
        reject(new Failure("a statement got no answer"));
        onSilence?.();
      }, SILENCE_MS);
      answer.then(resolve, reject).finally(() => clearTimeout(deadline));
    });

export class Connections {
  /** By this, the other masters know its sessions on the server. */
  readonly tag = `saltbox ${crypto.randomUUID()}`;
  private readonly options: ReturnType<DatabaseAddress["options"]>;
  private readonly pools = new Map<Lane, SQL>();
  private isClosed = false;

  /** A command makes do with one connection. */
  constructor(
    readonly address: DatabaseAddress,
    private readonly hasLanes: boolean,
    /** Bun would connect again unasked, perhaps to a server that has fewer commits than the last. */
    private readonly onLeaseClosed: (error: unknown) => void = () => {},
  ) {
    this.options = address.options();
  }

  on(lane: Lane): Query {
    return queryOn(() => this.pool(lane));
  }

  transaction<Result>(mode: string, work: (query: Query) => Promise<Result>): Promise<Result> {
    // A rollback would get no answer either.
    const giveUp = () => this.close();
    return this.pool("feed").begin(mode, (sql) => work(queryOn(() => sql, giveUp))) as Promise<Result>;
  }

  async listen(channel: string, onNotice: (payload: string) => void): Promise<void> {
    await this.pool("feed").listen(channel, onNotice);
  }

  /** What is under way fails. */
  close(): void {
    this.isClosed = true;
    for (const sql of this.pools.values()) sql.close({ timeout: 0 }).catch(() => {});
  }

  [Symbol.dispose](): void {
    this.close();
  }

  private pool(wanted: Lane): SQL {
    if (this.isClosed) throw new Failure("the connection is closed");
    const lane = this.hasLanes ? wanted : "write";
    return this.pools.getOrInsertComputed(
      lane,
      () =>
        new SQL({
          ...this.options,
          max: lane === "read" ? READERS : 1,
          ...(lane === "lease" && { onclose: this.onLeaseClosed }),
          connectionTimeout: limits.databaseConnectMs / 1000,
          connection: {
            application_name: this.tag,
            search_path: "saltbox",
            default_transaction_isolation: "read committed",
            statement_timeout: limits.databaseStatementMs,
            // Compiling a plan costs more than any of our statements.
            jit: "off",
          },
        }),
    );
  }
}

/** The server's code for an error that it reported itself. */
export const sqlState = (error: unknown): string | undefined =>
  errorCode(error) === "ERR_POSTGRES_SERVER_ERROR" ? String((error as { errno?: unknown }).errno) : undefined;

/** The statement certainly had no effect, and the connection is sound. */
export const isRefusal = (error: unknown): boolean => /^(?!08|57P|25006|SB)/.test(sqlState(error) ?? "08");

const ADVICE: readonly (readonly [code: RegExp, advice: string])[] = [
  [/^28/, "Check the user in 'store', and its password"],
  [/^3D000$/, "Create it, or correct 'store'"],
  [/^42501$/, "The user must own the database, or its schema 'saltbox'"],
  [/^25006$/, "It is a standby, and 'store' must lead to the primary"],
  [/^53100$/, "Free some space, or lower keep_jobs_bytes or keep_jobs_seconds"],
  [
    /CONNECTION_(?:REFUSED|FAILED|TIMEOUT)|^E(?:CONNREFUSED|NOENT|NOTFOUND)/,
    "Check that PostgreSQL is running, and listens at that address",
  ],
  [/CERT|TLS|SSL|UNABLE_TO_VERIFY/, "Check sslmode and sslrootcert in 'store'"],
];

/** With no full stop. */
export function faultOf(error: unknown): string {
  const code = sqlState(error) ?? errorCode(error) ?? "";
  const advice = ADVICE.find(([pattern]) => pattern.test(code))?.[1];
  return `${messageOf(error).replace(/\.$/, "")}${advice ? `. ${advice}` : ""}`;
}
