// The event bus. It reports and never commands, and it never waits for a listener.
import { limits } from "../config/limits.ts";
import { compileFnmatch } from "../formats/fnmatch.ts";
import type { Clock } from "../host/clock.ts";
import { encode } from "../value/codec.ts";
import { type Dict, dict, type Value } from "../value/value.ts";
import type { ItemStream } from "../wire/local-server.ts";
import type { Items } from "../wire/operations.ts";

interface Listener {
  matches(tag: string): boolean;
  readonly stream: ItemStream<Items["events.listen"]>;
}

export class EventBus {
  private readonly listeners = new Set<Listener>();

  constructor(private readonly clock: Clock) {}

  get listenerCount(): number {
    return this.listeners.size;
  }

  /** `fields` is called only if somebody listens. */
  publish(tag: string, fields: () => Record<string, Value | undefined>): void {
    let body: Uint8Array | undefined;
    for (const { matches, stream } of this.listeners) {
      if (!matches(tag)) continue;
      body ??= encode(this.stamped(fields()));
      stream.push({ tag }, body);
    }
  }

  /** Resolves when the listener goes away, or is dropped for not keeping up. */
  listen(pattern: string, stream: Listener["stream"]): Promise<void> {
    const listener = { matches: compileFnmatch(pattern), stream };
    stream.limitBacklog(limits.listenerBytesMax);
    stream.push({});
    this.listeners.add(listener);
    return new Promise((resolve) => {
      stream.signal.addEventListener("abort", () => {
        this.listeners.delete(listener);
        resolve();
      });
    });
  }

  private stamped(fields: Record<string, Value | undefined>): Dict {
    return dict(fields).set("_stamp", new Date(this.clock.wallMs()).toISOString().replace("Z", "000"));
  }
}

/** Tags by which the master reports on jobs, keys, links and runners. */
const RESERVED =
  /^(?:salt\/(?:job|auth|key|run|wheel|presence|batch|cloud|syndic|event|stats|reactors?)|saltbox|\d{20}|minion_start)(?:\/|$)/;
const NAMES_A_MINION =
  /^(?:salt\/(?:minion|beacon|state_result\/\w+|job\/\d{20}\/prog)|minion\/refresh)(?:\/([^/]*)|$)/;

/** The master's own tags are closed to minions, and a tag that names a minion is open to that minion alone. */
export function mayMinionFire(minion: string, tag: string): boolean {
  if (tag === "" || /\p{C}/u.test(tag)) return false;
  const named = NAMES_A_MINION.exec(tag);
  return named ? named[1] === minion : !RESERVED.test(tag);
}
