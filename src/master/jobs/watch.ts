// Streams one job's records to a client, at the client's pace. A slow client costs a list of names, not of returns.
import { type HostRecord, isFinal, type JobRecord } from "../../store/records.ts";
import type { Store } from "../../store/store.ts";
import { Failure } from "../../value/failure.ts";
import { Unavailable } from "../../wire/local.ts";
import type { ItemStream } from "../../wire/local-server.ts";
import type { Params, WatchItem } from "../../wire/operations.ts";
import type { JobBoard } from "./board.ts";
import type { JobWatcher } from "./open-job.ts";
import { storedJob } from "./submit.ts";

const GAP_MARK = Buffer.from("[some live output was dropped]\n");

const READ_AHEAD_HOSTS = 1000;

/** Gives the return of the first host that waits. */
function bodyReader(store: Store, jid: string) {
  let ahead = new Map<string, Uint8Array>();
  let count = READ_AHEAD_HOSTS;
  return async (minion: string, waiting: readonly HostRecord[]) => {
    if (!ahead.has(minion)) {
      const asked = waiting.slice(0, count).map((host) => host.minion);
      ahead = await store.firstBodies(jid, asked);
      count = ahead.size < asked.length ? ahead.size + 1 : Math.min(2 * count, READ_AHEAD_HOSTS);
    }
    const body = ahead.get(minion);
    ahead.delete(minion);
    return body;
  };
}

export async function watchJob(
  { board, store }: { board: JobBoard; store: Store },
  { jid, skip = [], isSnapshot }: Params<"jobs.watch">,
  stream: ItemStream<WatchItem>,
): Promise<JobRecord> {
  const open = board.jobs.get(jid);
  const job = open?.job ?? (await storedJob(store, jid)).job;
  const skipped = new Set(skip);
  const records = (open?.records ?? (await store.hosts(jid))).filter(({ minion }) => !skipped.has(minion));
  /** The latest record of each host that the client has not been told of; those with a body wait in `stored`. */
  const changed = new Map<string, HostRecord>();
  const stored: HostRecord[] = [];
  const enqueue = (record: HostRecord) => (record.hasBody ? stored.push(record) : changed.set(record.minion, record));
  const send = (hosts: HostRecord[], body?: Uint8Array) => stream.push({ hosts, hasMore: stored.length > 0 }, body);
  for (const record of records) enqueue(record);
  let unfinished = isSnapshot ? 0 : records.filter((record) => !isFinal(record)).length;
  const readBody = bodyReader(store, jid);
  let wake = () => {};
  let isLost = false;
  const gaps = new Set<string>();

  const watcher: JobWatcher = {
    onHost(record, body) {
      if (skipped.has(record.minion)) return;
      if (isFinal(record)) unfinished--;
      changed.delete(record.minion);
      if (body && !stream.isCongested()) send([record], body);
      else enqueue(record);
      wake();
    },
    onOutput(minion, text) {
      if (stream.isCongested()) return void gaps.add(minion);
      if (gaps.delete(minion)) stream.push({ output: minion }, GAP_MARK);
      stream.push({ output: minion }, text);
    },
    onLost() {
      isLost = true;
      wake();
    },
  };
  const onGone = () => wake();
  stream.signal.addEventListener("abort", onGone);
  if (!isSnapshot) open?.addWatcher(watcher);
  try {
    while (!stream.signal.aborted && changed.size + stored.length + unfinished > 0) {
      if (isLost) throw new Unavailable("The master has lost its database.");
      const [next] = stored;
      if (stream.isCongested()) {
        await stream.drained();
      } else if (changed.size > 0) {
        send([...changed.values()]);
        changed.clear();
      } else if (next) {
        const body = await readBody(next.minion, stored);
        if (!body)
          throw new Failure(
            `Job ${jid} was removed while it was being read. Raise keep_jobs_bytes or keep_jobs_seconds.`,
          );
        stored.shift();
        send([next], body);
      } else {
        await new Promise<void>((resolve) => (wake = resolve));
      }
    }
  } finally {
    open?.watchers.delete(watcher);
    stream.signal.removeEventListener("abort", onGone);
  }
  return job;
}
