// One stretch of using the database, from connecting until the first fault. A master is a member for that long.
import { limits } from "../../config/limits.ts";
import { Failure } from "../../value/failure.ts";
import { Unavailable } from "../../wire/local.ts";
import { RESTORED_JOURNAL } from "../records.ts";
import type { DatabaseAddress } from "./address.ts";
import { Connections, faultOf, storableJson } from "./connections.ts";
import { Feed, type Follower, type Member } from "./feed.ts";
import { type Reads, readsOn } from "./reads.ts";
import { migrate } from "./schema.ts";

/** What a master says of itself to the others. */
export type Details = Readonly<Record<string, string | number | undefined>>;

export interface Candidate extends Follower {
  readonly name: string;
  readonly journal: string;
  readonly fingerprint: string;
  readonly leaseMs: number;
  details(): Details;
  /** Fills memory from one snapshot. It must write nothing. */
  load(reads: Reads, me: number, members: readonly Member[]): Promise<void>;
  onLost(cause: string): void;
}

const RENEWALS_PER_LEASE = 6;
const CHANNEL = "saltbox";
const RENEW = `UPDATE members SET expires_at = clock_timestamp() + $2::float8 * interval '1 ms', details = $3::text::jsonb
  WHERE id = $1 RETURNING 1`;

export class Session {
  readonly connections: Connections;
  /** Both are set by `open`. */
  feed!: Feed;
  writer = 0;
  private readonly timers = new Map<string, ReturnType<typeof setTimeout>>();
  private isOpen = false;
  private endedWith: Failure | undefined;

  /** A command has no candidate. */
  constructor(
    address: DatabaseAddress,
    private readonly candidate: Candidate | undefined,
  ) {
    this.connections = new Connections(address, candidate !== undefined, (error) => {
      if (this.writer > 0) this.end(faultOf(error));
    });
  }

  /** Why it is over, if it is. */
  get failure(): Failure | undefined {
    return this.endedWith;
  }

  async open(): Promise<void> {
    const { connections, candidate } = this;
    this.endIn(limits.databaseStatementMs, "it does not answer");
    try {
      await migrate(connections);
      const place = await (candidate ? this.enter(candidate) : this.visit());
      if (this.endedWith) throw this.endedWith;
      const onLost = (cause: string) => this.end(cause);
      this.feed = new Feed({ connections, writer: this.writer, place, follower: candidate, onLost });
    } catch (error) {
      const failure = this.endedWith ?? new Failure(`Cannot use ${connections.address.name}: ${faultOf(error)}.`);
      await this.close();
      throw failure;
    }
    this.isOpen = true;
    if (!candidate) return clearTimeout(this.timers.get("end"));
    this.repeat("poll", limits.feedPollMs, () => this.feed.catchUp());
    this.repeat("tidy", candidate.leaseMs / RENEWALS_PER_LEASE, () =>
      connections.on("read")("SELECT tidy($1)", limits.feedKeepMs),
    );
    // The tables are the truth, so a server that cannot notify is only slower.
    connections.listen(CHANNEL, (payload) => this.feed.wake(payload)).catch(() => {});
  }

  /** Leaves the cluster in good order, so that the others need not wait for the lease. */
  async close(): Promise<void> {
    if (this.isOpen) await this.feed.drained();
    this.isOpen = false;
    if (this.candidate && this.writer > 0 && !this.endedWith)
      await this.connections
        .on("write")("SELECT evict($1)", this.writer)
        .catch(() => {});
    this.end("it is closed");
  }

  private async visit(): Promise<number> {
    const sql = "SELECT nextval('writers')::float8 AS writer, head::float8 FROM cluster";
    const [row] = await this.connections.on("write")<{ writer: number; head: number }>(sql);
    this.writer = row?.writer ?? 0;
    return row?.head ?? 0;
  }

  /** Resolves to the place in the feed that memory is at. */
  private async enter(candidate: Candidate): Promise<number> {
    const { connections } = this;
    const { name, journal, fingerprint, leaseMs } = candidate;
    const values = [name, journal, connections.tag, fingerprint, leaseMs, limits.clusterMastersMax, RESTORED_JOURNAL];
    const [entered] = await connections.on("lease")<{ id: number }>(
      "SELECT enter($1, $2, $3, $4, $5, $6, $7)::float8 AS id",
      ...values,
    );
    this.writer = entered?.id ?? 0;
    await this.renew(candidate);
    this.repeat("renew", leaseMs / RENEWALS_PER_LEASE, () => this.renew(candidate));
    return connections.transaction("isolation level repeatable read read only", async (query) => {
      const [start] = await query<{ head: number; members: Member[] }>(
        "SELECT head::float8, member_list() AS members FROM cluster",
      );
      await candidate.load(readsOn(query), this.writer, start?.members ?? []);
      return start?.head ?? 0;
    });
  }

  /** The time counts from the request, so this master gives up before the others can remove it. */
  private async renew({ leaseMs, details }: Candidate): Promise<void> {
    const askedAt = performance.now();
    const renewed = await this.connections.on("lease")(RENEW, this.writer, leaseMs, storableJson(details()));
    if (renewed.length === 0) throw new Failure("the other masters have taken over from this one");
    const cause = `no answer came for ${leaseMs / 1000} s, or this master was held up for that long`;
    this.endIn(askedAt + leaseMs - performance.now(), cause);
  }

  private endIn(delayMs: number, cause: string): void {
    this.schedule("end", delayMs, () => this.end(cause));
  }

  private repeat(name: string, pauseMs: number, work: () => Promise<unknown>): void {
    const again = () => this.repeat(name, pauseMs, work);
    this.schedule(name, pauseMs, () => void work().then(again, (error) => this.end(faultOf(error))));
  }

  private schedule(name: string, delayMs: number, action: () => void): void {
    clearTimeout(this.timers.get(name));
    if (!this.endedWith) this.timers.set(name, setTimeout(action, Math.max(0, delayMs)));
  }

  private end(cause: string): void {
    if (this.endedWith) return;
    const { connections, candidate } = this;
    const message = `Cannot use ${connections.address.name}: ${cause}.`;
    this.endedWith = candidate ? new Unavailable(message) : new Failure(message);
    for (const timer of this.timers.values()) clearTimeout(timer);
    connections.close();
    this.feed?.close(this.endedWith);
    if (this.isOpen) candidate?.onLost(message);
    this.isOpen = false;
  }
}
