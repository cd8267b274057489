// This master's place among those that share a store. A master with the embedded store has none.
import { limits } from "../../config/limits.ts";
import type { Clock, Timer } from "../../host/clock.ts";
import type { Logger } from "../../host/log.ts";
import type { Member } from "../../store/postgres/feed.ts";
import type { ClusterChange, Notice } from "../../store/postgres/news.ts";
import type { Reads } from "../../store/postgres/reads.ts";
import type { Candidate, Details } from "../../store/postgres/session.ts";
import type { PostgresStore } from "../../store/postgres/store.ts";
import { type Failure, messageOf } from "../../value/failure.ts";
import { DATABASE_LOST, Unavailable } from "../../wire/local.ts";

/** What a master holds in memory of the common store. */
export interface Replica {
  /** It decides nothing until `resume`. */
  load(reads: Reads): Promise<void>;
  resume(): void;
  /** The database is lost. Whatever was held may be out of date. */
  drop(): void;
  /** Reads what the news leaves out. What it resolves to takes the news in. */
  prepare(news: readonly ClusterChange[]): Promise<() => void>;
  onMembers(): void;
}

export type Self = Pick<Candidate, "name" | "journal" | "fingerprint" | "leaseMs">;

export class Cluster {
  /** Why this master is out of the cluster, if it is. */
  trouble: string | undefined = "This master is still joining its cluster.";
  /** Oldest first. */
  members: readonly Member[] = [];
  /** A master gets a new id each time that it joins. */
  id = 0;
  slot = 0;
  /** What the other masters are told of this one with each renewal of its lease. */
  readonly details: Record<string, Details[string]> = {};
  private readonly changeListeners = new Set<() => void>();
  private readonly newsListeners = new Set<(change: ClusterChange) => void>();
  private back = Promise.withResolvers<void>();
  private retry: Timer | undefined;
  private isClosed = false;
  private hasLostDatabase = false;

  constructor(
    readonly store: PostgresStore,
    private readonly clock: Clock,
    private readonly log: Logger,
  ) {}

  /** The leader runs schedules, reactions and retention, and decides about the hosts whose link no master has. */
  get isLeader(): boolean {
    return this.trouble === undefined && this.members[0]?.id === this.id;
  }

  member(id: number): Member | undefined {
    return this.members.find((member) => member.id === id);
  }

  /** Why this master can take no request, if it cannot. A plain `Failure` tells the client not to try again. */
  refusal(Kind: typeof Failure = Unavailable): Failure | undefined {
    if (this.trouble === undefined) return undefined;
    return new Kind(this.trouble, this.hasLostDatabase ? { cause: DATABASE_LOST } : undefined);
  }

  /** Is told when the members change, and when this master drops out or is back. */
  onChange(listener: () => void): void {
    this.changeListeners.add(listener);
  }

  /** Is told of each of the other masters' changes, once memory has it. */
  onNews(listener: (change: ClusterChange) => void): void {
    this.newsListeners.add(listener);
  }

  /** Resolves once memory has all that any master had stored before the call. */
  async catchUp(): Promise<void> {
    if (this.trouble !== undefined) throw this.refusal();
    await this.store.catchUp();
  }

  /** The same, but a short loss of the database is waited out. */
  async catchUpPatiently(): Promise<void> {
    await this.catchUp().catch(async () => {
      const { promise, resolve } = Promise.withResolvers<void>();
      const deadline = this.clock.after(limits.databaseWaitMs, resolve);
      await Promise.race([promise, this.back.promise]);
      deadline.cancel();
      await this.catchUp();
    });
  }

  /** For what the others can do without. A loss of the database is logged anyway. */
  tell(notice: Notice): void {
    this.store.write([notice]).catch(() => {});
  }

  /** If this first attempt fails, the master does not start. After a later loss it tries for ever. */
  async join(self: Self, replica: Replica): Promise<void> {
    const enter = async () => {
      await this.store.connect(candidate);
      this.trouble = undefined;
      this.hasLostDatabase = false;
      this.log.info("Joined the cluster.", { name: self.name, masters: this.members.length });
      replica.resume();
      this.back.resolve();
      this.back = Promise.withResolvers();
      this.announce();
    };
    const enterLater = () => {
      if (this.isClosed) return;
      this.retry = this.clock.after(limits.databaseRetryMs, () =>
        enter().catch((error) => {
          this.noteTrouble(messageOf(error));
          replica.drop();
          enterLater();
        }),
      );
    };
    const candidate: Candidate = {
      ...self,
      details: () => this.details,
      load: (reads, id, members) => {
        [this.id, this.members] = [id, members];
        this.slot = this.member(id)?.slot ?? 0;
        return replica.load(reads);
      },
      prepare: async (news) => {
        const takeIn = await replica.prepare(news);
        return () => {
          takeIn();
          for (const listener of this.newsListeners) for (const change of news) listener(change);
        };
      },
      onMembers: (members) => {
        this.logChanges(members);
        this.members = members;
        replica.onMembers();
        this.announce();
      },
      onLost: (cause) => {
        this.noteTrouble(cause);
        this.members = [];
        replica.drop();
        this.announce();
        enterLater();
      },
    };
    await enter();
  }

  /** It takes on no more work. The store's own `close` leaves the cluster. */
  close(): void {
    this.isClosed = true;
    this.trouble ??= "The master is stopping.";
    this.retry?.cancel();
  }

  private noteTrouble(cause: string): void {
    const trouble = `This master has lost its database, and takes no jobs, returns or links until it is back. ${cause}`;
    if (trouble !== this.trouble && !this.isClosed) this.log.error(trouble);
    this.trouble = trouble;
    this.hasLostDatabase = true;
  }

  private logChanges(members: readonly Member[]): void {
    for (const { id, name } of members) if (!this.member(id)) this.log.info("Another master has joined.", { name });
    for (const { id, name } of this.members)
      if (!members.some((member) => member.id === id)) this.log.info("Another master has left.", { name });
  }

  private announce(): void {
    for (const listener of this.changeListeners) listener();
  }
}
