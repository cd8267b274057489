// The other masters go on firing events while this one is out. Its listeners are told of the gap, and its runners,
// which may be waiting for one of those events, get what the feed still has of them.

import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Logger } from "../../host/log.ts";
import { decodeNews } from "../../store/postgres/news.ts";
import { MASTER_HOST } from "../../store/records.ts";
import { messageOf } from "../../value/failure.ts";
import type { EventBus } from "../events/bus.ts";
import type { JobBoard } from "../jobs/board.ts";
import type { Cluster } from "./cluster.ts";
import { runnersOf } from "./runner-steps.ts";

interface GapParts {
  readonly events: EventBus;
  readonly board: JobBoard;
  readonly log: Logger;
  readonly dataDir: string;
  readonly journalId: string;
}

const PAGE_LENGTH = 100;
/** `at` is in microseconds. The search only spares this master the entries that cannot hold an event. */
const READ = `SELECT place::float8, (extract(epoch FROM at) * 1e6)::float8 AS at, news FROM feed
  WHERE place > $1 AND place <= $2 AND position('event'::bytea IN news) > 0 ORDER BY feed.place LIMIT ${PAGE_LENGTH}`;

/** A body has the time at which it was fired. */
const markOf = (tag: string, body: Uint8Array): string => Bun.hash(body, Bun.hash(tag) as bigint).toString(36);

/** It must be called before the master joins. */
export function bridgeEventGaps(cluster: Cluster, { events, board, log, dataDir, journalId }: GapParts): void {
  // It has the mark of the last event that the runners here could hear. Any other text only matches no event.
  const file = join(dataDir, "last-event");
  let unwritten: string | undefined;
  /** The events since this master joined, until those from before have been looked through. */
  let sinceJoin: Set<string> | undefined = new Set();
  let bridgedId = 0;

  const hasRunners = () => runnersOf(board, journalId).length > 0;

  function noteLast(mark: string): void {
    if (unwritten === undefined) queueMicrotask(writeLast);
    unwritten = mark;
  }

  function writeLast(): void {
    try {
      if (unwritten && hasRunners()) writeFileSync(file, unwritten, { mode: 0o600 });
    } catch (error) {
      log.debug(`Cannot write ${file}. ${messageOf(error)}`);
    }
    unwritten = undefined;
  }

  function onHeard(tag: string, body: Uint8Array): void {
    if (sinceJoin) sinceJoin.add(markOf(tag, body));
    else if (board.hasJobsOn(MASTER_HOST)) noteLast(markOf(tag, body));
  }

  async function* feedEvents() {
    const { store } = cluster;
    const [end] = await store.query<{ head: number }>("SELECT head::float8 FROM cluster");
    // Whatever is to come live up to there has then come.
    await cluster.catchUp();
    for (let after = 0, isMore = true; isMore; ) {
      const page = await store.query<{ place: number; at: number; news: Uint8Array }>(READ, after, end?.head ?? 0);
      for (const { place, at, news } of page) {
        for (const [index, change] of decodeNews(news).entries())
          if (change.op === "event")
            yield { ...change, place, index, at: Math.round(at) + index, mark: markOf(change.tag, change.body) };
      }
      [after, isMore] = [page.at(-1)?.place ?? 0, page.length === PAGE_LENGTH];
    }
  }

  async function replay(heard: ReadonlySet<string>): Promise<void> {
    const last = existsSync(file) ? readFileSync(file, "utf8") : "";
    let from = { place: 0, index: 0 };
    for await (const event of feedEvents()) if (event.mark === last) from = event;
    let newest: string | undefined;
    for await (const { tag, minion, body, place, index, at, mark } of feedEvents()) {
      const isLater = (place - from.place || index - from.index) > 0;
      if (isLater && !heard.has(mark)) events.recover({ tag, minion, body: () => body.slice() }, at);
      newest = mark;
    }
    newest = [...heard].at(-1) ?? newest;
    if (newest) noteLast(newest);
  }

  events.onShared = onHeard;
  cluster.onNews((change) => change.op === "event" && onHeard(change.tag, change.body));
  cluster.onChange(async () => {
    const refusal = cluster.refusal();
    if (refusal) {
      sinceJoin = new Set();
      return events.endListeners(refusal);
    }
    const heard = sinceJoin;
    if (!heard || bridgedId === cluster.id) return;
    bridgedId = cluster.id;
    if (hasRunners())
      await replay(heard).catch((error) => log.warning(`Cannot read the events that were missed. ${messageOf(error)}`));
    if (sinceJoin === heard) sinceJoin = undefined;
  });
}
