// Waits until the master's bus has had an event for each of some ids, counting those that came before the wait.
import { decodeDict } from "../value/codec.ts";
import { str } from "../value/repr.ts";
import { asDict, itemsOf } from "../value/value.ts";
import { MasterClient } from "./master-client.ts";
import type { Items } from "./operations.ts";

/** An id in an event. `at` is in microseconds since 1970, and tells the event from every other. */
export interface Sighting {
  readonly id: string;
  readonly at: number;
}

export interface EventWait {
  readonly pattern: string;
  /** The field of an event's data that holds an id, or a list of them. */
  readonly field: string;
  /** Each id is wanted in an event later than its `at`. One that is here twice needs two events. */
  readonly wanted: readonly Sighting[];
  /** What earlier waits have used up. */
  readonly spent: readonly Sighting[];
  readonly timeoutMs: number;
}

interface EventsTask {
  readonly sockDir: string;
  readonly parentJid: string | undefined;
  readonly wait: EventWait;
}

/** However short the wait, the events that the master remembers get this long to arrive. */
const REPLAY_MS = 500;

const keyOf = ({ id, at }: Sighting): string => `${at} ${id}`;

/** What a minion sends with `event.send` is one level down. */
function idsIn(body: Uint8Array, field: string): string[] {
  const data = decodeDict(body);
  const value = data.get(field) ?? asDict(data.get("data")).get(field) ?? [];
  return (itemsOf(value) ?? [value]).map(str);
}

export async function awaitEventsTask({ sockDir, parentJid, wait }: EventsTask): Promise<Sighting[]> {
  const { pattern, field, wanted, timeoutMs } = wait;
  if (wanted.length === 0) return [];
  using master = new MasterClient(sockDir, parentJid);
  const missing = Map.groupBy(wanted, ({ id }) => id);
  const spent = new Set(wait.spent.map(keyOf));
  const seen: Sighting[] = [];
  const over = Promise.withResolvers<void>();
  let isOver = false;
  let after = wanted.reduce((earliest, { at }) => Math.min(earliest, at), Number.POSITIVE_INFINITY);

  function onItem({ at }: Items["events.listen"], body: Uint8Array): void {
    if (at === undefined) return;
    after = Math.max(after, at);
    for (const id of new Set(idsIn(body, field))) {
      const left = missing.get(id) ?? [];
      if (!left[0] || at <= left[0].at || spent.has(keyOf({ id, at }))) continue;
      left.shift();
      seen.push({ id, at });
    }
    if (seen.length === wanted.length) over.resolve();
  }

  const listen = async () => (isOver ? undefined : master.call("events.listen", { pattern, after }, { onItem }));
  master.persist(listen, () => undefined).catch(over.reject);
  const timer = setTimeout(over.resolve, Math.max(timeoutMs, REPLAY_MS));
  try {
    await over.promise;
    return seen;
  } finally {
    isOver = true;
    clearTimeout(timer);
  }
}
