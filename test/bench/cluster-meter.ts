// Counts what masters and their PostgreSQL use, as the kernel and the server report it.
import { procFile } from "../chaos/load.ts";
import type { Cluster } from "../support/cluster.ts";
import type { Postgres } from "../support/postgres.ts";

export const COUNTING = { shared_preload_libraries: "pg_stat_statements", "pg_stat_statements.track": "all" };

const TICK_MS = 10;
const IDLE_MS = 5000;

/** With that of its children, living or not. */
export function cpuMs(pid): number {
  const [, fields] = procFile(pid, "stat").split(") ");
  if (!fields) return 0;
  const own = fields.split(" ").slice(11, 15);
  const children = procFile(pid, `task/${pid}/children`).split(" ").filter(Boolean);
  return [...own.map((ticks) => Number(ticks) * TICK_MS), ...children.map(cpuMs)].reduce((a, b) => a + b);
}

// The comment keeps the meter's own statements out of the count.
const READING = `SELECT /* meter */
    coalesce(sum(calls) FILTER (WHERE toplevel), 0)::float8 AS sent, coalesce(sum(calls), 0)::float8 AS "all",
    (pg_current_wal_insert_lsn() - '0/0')::float8 AS "walBytes",
    (SELECT sum(pg_total_relation_size(oid))::float8 FROM pg_class
     WHERE relnamespace = 'saltbox'::regnamespace AND relkind = 'r' AND relname <> 'feed') AS "tableBytes",
    pg_total_relation_size('saltbox.feed')::float8 AS "feedBytes"
  FROM pg_stat_statements WHERE query NOT LIKE '%/* meter */%'`;

type Use = Record<string, number>;

const mapUse = (use: Use, change): Use =>
  Object.fromEntries(Object.entries(use).map(([name, value]) => [name, change(value, name)]));

export class Meter implements AsyncDisposable {
  /** For each second. */
  idle: Use;
  private readonly sql;

  private constructor(
    private readonly server: Postgres,
    private readonly cluster: Cluster,
  ) {
    this.sql = new Bun.SQL(server.url(cluster.database), { max: 1 });
  }

  /** No other cluster may use the server meanwhile. */
  static async on(server: Postgres, cluster: Cluster) {
    const meter = new Meter(server, cluster);
    await meter.sql.unsafe("CREATE EXTENSION pg_stat_statements");
    return meter;
  }

  async measureIdle(periodMs = IDLE_MS) {
    const use = await this.during(() => Bun.sleep(periodMs));
    this.idle = mapUse(use, (value) => (value * 1000) / use.wallMs);
  }

  /** What `work` adds to the idle use, for each of `count` things. */
  async each(count, work) {
    const use = await this.during(work);
    const background = (name) => (/^(?:wallMs|tableBytes|feedBytes)$/.test(name) ? 0 : (this.idle?.[name] ?? 0));
    return mapUse(use, (value, name) => Math.max(0, value - (background(name) * use.wallMs) / 1000) / count);
  }

  /** How many each master has. */
  async connections(): Promise<number[]> {
    const rows = await this.sql.unsafe(`SELECT /* meter */ count(*)::integer FROM pg_stat_activity
      JOIN saltbox.members ON application_name = tag GROUP BY id ORDER BY id`);
    return rows.map(({ count }) => count);
  }

  [Symbol.asyncDispose]() {
    return this.sql.close();
  }

  private async during(work) {
    const before = await this.read();
    await work();
    return mapUse(await this.read(), (value, name) => value - before[name]);
  }

  /** A master's processor time is under its name. */
  private async read(): Promise<Use> {
    const [counts] = await this.sql.unsafe(READING);
    const masters = this.cluster.masters.map(({ name, process }) => [name, cpuMs(process.pid)]);
    const databaseMs = cpuMs(this.server.process.pid);
    return { ...counts, ...Object.fromEntries(masters), databaseMs, wallMs: performance.now() };
  }
}
