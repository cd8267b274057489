// One writer's view of the feed. It commits its own writes, and takes in the others' in the one order that all share.
import { limits } from "../../config/limits.ts";
import { noteGarbage } from "../../host/garbage.ts";
import { Failure } from "../../value/failure.ts";
import { Stale } from "../stale.ts";
import { bulkOf, type Change } from "../store.ts";
import { type Connections, faultOf, isRefusal, sqlState, storableJson } from "./connections.ts";
import { type ClusterChange, decodeNews, encodeNews, newsOf, subjectsChanged, subjectsReliedOn } from "./news.ts";
import { stepsOf } from "./steps.ts";

export interface Member {
  readonly id: number;
  /** No two members have the same at one time. */
  readonly slot: number;
  readonly name: string;
  /** That of its runners. */
  readonly journal: string;
}

export interface Follower {
  /** Reads what the news leaves out. What it resolves to puts all of it in memory, at once. */
  prepare(news: readonly ClusterChange[]): Promise<() => void>;
  /** Oldest first. */
  onMembers(members: readonly Member[]): void;
}

interface FeedParts {
  readonly connections: Connections;
  readonly writer: number;
  /** The place that memory is at. */
  readonly place: number;
  /** A command has none, and is no member. */
  readonly follower: Follower | undefined;
  /** It must call `close`. Whether the write that was under way has held is unknown. */
  onLost(cause: string): void;
}

interface Write {
  readonly changes: readonly ClusterChange[];
  readonly reliedOn: readonly string[];
  readonly result: PromiseWithResolvers<void>;
  /** Its group has failed, and it may be the cause. */
  isSuspect?: boolean;
}

interface Entry {
  readonly place: number;
  readonly isOwn: boolean;
  readonly news: Uint8Array | null;
  readonly members: Member[] | null;
}

const PAGE_LENGTH = 100;
const UNIQUE_VIOLATION = "23505";

const READ = `SELECT place::float8, writer = $2 AS "isOwn", CASE WHEN writer <> $2 THEN news END AS news, members
  FROM feed WHERE place > $1 ORDER BY feed.place LIMIT ${PAGE_LENGTH}`;
const COMMIT = `SELECT commit_group($1, $2, $3, $4::text::jsonb, $5::text::jsonb, $6, $7::text::jsonb, $8)::float8 AS place`;

/** Whoever was just given a result has acted on it by then. */
const nextTurn = (): Promise<void> => new Promise((resolve) => setImmediate(resolve));

export class Feed {
  private place: number;
  private queue: Write[] = [];
  /** The group that is at the database. */
  private sent: Write[] = [];
  private committing: Promise<void> | undefined;
  /** Open while all that is queued can wait for more. */
  private gathering: { bytes: number; readonly ended: Promise<void>; end(): void } | undefined;
  private reading: Promise<void> | undefined;
  private nextReading: Promise<void> | undefined;
  private closedWith: Failure | undefined;

  constructor(private readonly parts: FeedParts) {
    this.place = parts.place;
  }

  get writesWaiting(): number {
    return this.queue.length + this.sent.length;
  }

  /** It is judged against what memory holds now. When it resolves, memory has all that came before it, and no more. */
  write(changes: readonly ClusterChange[], isMoreDue = false): Promise<void> {
    if (this.closedWith) return Promise.reject(this.closedWith);
    const result = Promise.withResolvers<void>();
    if (isMoreDue && this.queue.length === 0) this.gather();
    if (this.gathering) {
      for (const change of changes) this.gathering.bytes += bulkOf(change as Change);
      if (!isMoreDue || this.gathering.bytes >= limits.databaseGatherBytesMax) this.gathering.end();
    }
    this.queue.push({ changes, reliedOn: changes.flatMap(subjectsReliedOn), result });
    this.committing ??= this.commitAll();
    return result.promise;
  }

  /** Resolves once memory has all that was committed before the call. */
  catchUp(): Promise<void> {
    if (this.reading) {
      const again = () => {
        this.nextReading = undefined;
        return this.catchUp();
      };
      this.nextReading ??= this.reading.then(again);
      return this.nextReading;
    }
    this.reading = this.readAll()
      .catch((error) => this.lose(error))
      .then(() => {
        this.reading = undefined;
        if (this.closedWith) throw this.closedWith;
      });
    return this.reading;
  }

  /** With the payload of a notification, or with none to look anyway. */
  wake(payload?: string): void {
    const [writer, place = Number.POSITIVE_INFINITY] = payload?.split(" ").map(Number) ?? [];
    if (writer !== this.parts.writer && place > this.place) this.catchUp().catch(() => {});
  }

  drained(): Promise<void> {
    return this.committing ?? Promise.resolve();
  }

  /** What waits fails with `failure`, as does all that comes later. */
  close(failure: Failure): void {
    this.closedWith ??= failure;
    for (const { result } of [...this.sent.splice(0), ...this.queue.splice(0)]) result.reject(failure);
  }

  private lose(error: unknown): void {
    if (!this.closedWith) this.parts.onLost(faultOf(error));
  }

  /** Each transaction costs every master a few statements, so a job's returns must not have one each. */
  private gather(): void {
    this.gathering?.end();
    const { promise, resolve } = Promise.withResolvers<void>();
    const end = () => {
      clearTimeout(timer);
      this.gathering = undefined;
      resolve();
    };
    const timer = setTimeout(end, limits.databaseGatherMs);
    this.gathering = { bytes: 0, ended: promise, end };
  }

  private async commitAll(): Promise<void> {
    // Lets the rest of this turn's writes join the first.
    await undefined;
    while (this.queue.length > 0) {
      if (this.gathering) {
        await this.gathering.ended;
        continue;
      }
      this.sent = this.queue.splice(0, this.groupLength());
      await this.commitSent().catch((error) => this.onFailed(error));
      // These were refused only for the sake of others in their group.
      this.queue = [...this.sent.splice(0), ...this.queue];
    }
    this.committing = undefined;
  }

  private groupLength(): number {
    let bytes = 0;
    const end = this.queue.findIndex(({ changes, isSuspect }) => {
      for (const change of changes) bytes += bulkOf(change as Change);
      return isSuspect || bytes > limits.databaseGroupBytesMax;
    });
    return end < 0 ? this.queue.length : Math.max(1, end);
  }

  private async commitSent(): Promise<void> {
    const { connections, writer, follower } = this.parts;
    const changes = this.sent.flatMap((write) => write.changes);
    const news = changes.flatMap(newsOf);
    const subjects = [this.sent.flatMap((write) => write.reliedOn), news.flatMap(subjectsChanged)].map(storableJson);
    const { steps, blob } = stepsOf(changes);
    const values = [writer, follower !== undefined, this.place, ...subjects, encodeNews(news), steps, blob];
    const [row] = await connections.on("write")<{ place: number }>(COMMIT, ...values);
    noteGarbage(2 * blob.length);
    const place = row?.place ?? 0;
    if (place === this.place + 1) this.settleOwn(place);
    else if (place === 0 || place > this.place) await this.catchUp();
  }

  private onFailed(error: unknown): void {
    if (!isRefusal(error)) this.lose(error);
    const [only, other] = this.sent;
    // One return that does not fit must not take the others with it.
    for (const write of this.sent) write.isSuspect = true;
    if (!only || other) return;
    this.sent = [];
    const isTaken = sqlState(error) === UNIQUE_VIOLATION && this.parts.follower;
    const failure = new Failure(`The master cannot write to its store: ${faultOf(error)}.`);
    only.result.reject(isTaken ? new Stale(this.catchUp().catch(() => {})) : failure);
  }

  private settleOwn(place: number): void {
    this.place = place;
    for (const { result } of this.sent.splice(0)) result.resolve();
  }

  private async readAll(): Promise<void> {
    const { connections, writer, follower } = this.parts;
    for (let isMore = true; isMore && !this.closedWith; ) {
      const page = await connections.on("feed")<Entry>(READ, this.place, writer);
      isMore = page.length === PAGE_LENGTH;
      for (const { place, isOwn, news, members } of page) {
        if (place <= this.place || this.closedWith) continue;
        if (place > this.place + 1) throw new Failure("this master fell too far behind the others");
        if (news) await this.takeIn(place, decodeNews(news));
        else if (isOwn) {
          this.settleOwn(place);
          await nextTurn();
        } else {
          this.place = place;
          follower?.onMembers(members ?? []);
        }
      }
    }
  }

  private async takeIn(place: number, news: readonly ClusterChange[]): Promise<void> {
    const apply = await this.parts.follower?.prepare(news);
    const changed = new Set(news.flatMap(subjectsChanged));
    const applied = Promise.withResolvers<void>();
    const isStale = ({ reliedOn }: Write) => reliedOn.some((subject) => changed.has(subject));
    // The database will refuse these too. Their callers undo what they had assumed, which may lead to further ones.
    while (this.sent.some(isStale) || this.queue.some(isStale)) {
      for (const write of [...this.sent, ...this.queue])
        if (isStale(write)) write.result.reject(new Stale(applied.promise));
      this.sent = this.sent.filter((write) => !isStale(write));
      this.queue = this.queue.filter((write) => !isStale(write));
      await nextTurn();
    }
    applied.resolve();
    if (this.closedWith) return;
    this.place = place;
    apply?.();
  }
}
