// The event bus. It reports and never commands, and it never waits for a listener.
import { limits } from "../../config/limits.ts";
import { compileFnmatch } from "../../formats/fnmatch.ts";
import { type Clock, stampOf } from "../../host/clock.ts";
import type { Logger } from "../../host/log.ts";
import type { JobRecord } from "../../store/records.ts";
import type { Change, Store } from "../../store/store.ts";
import { decodeDict, encode } from "../../value/codec.ts";
import { Failure, messageOf } from "../../value/failure.ts";
import { str } from "../../value/repr.ts";
import { dict, type Value } from "../../value/value.ts";
import type { ItemStream } from "../../wire/local-server.ts";
import type { Items, Params } from "../../wire/operations.ts";
import type { Cluster } from "../cluster/cluster.ts";
import { EventHistory } from "./history.ts";

export interface BusEvent {
  readonly tag: string;
  /** Called only if somebody wants the event. */
  fields(): Record<string, Value | undefined>;
  /** The `chainMark` of the job that it came from: its place in a chain of reactions (see reactor/chains.ts). */
  readonly chainMark?: number | undefined;
  /** The minion that it is from or about. */
  readonly minion?: string | undefined;
  /** The job that it reports on. */
  readonly job?: JobRecord | undefined;
}

export interface ShownEvent extends Pick<BusEvent, "tag" | "minion" | "job"> {
  body(): Uint8Array;
}

/** What a listener gets of an event, if anything. */
type View = (event: ShownEvent) => Uint8Array | undefined;

/** What goes with a write: further changes for the same transaction, and what to do once that is durable. */
export interface News {
  readonly changes: readonly Change[];
  announce(): void;
}

/** Takes events through the store, so that a restart loses none. */
export interface Keeper {
  /** Whether to store the event. */
  wants(event: BusEvent): boolean;
  /** Why an event that it would want cannot be stored now. */
  refusal(event: BusEvent): string | undefined;
  /** An event that it wanted is in the store. */
  wake(): void;
}

interface Listener {
  matches(tag: string): boolean;
  readonly view: View;
  readonly stream: ItemStream<Items["events.listen"]>;
  /** It asked for past events too. */
  readonly looksBack: boolean;
  end(cause: Failure): void;
}

function show({ matches, view, stream }: Listener, event: ShownEvent, at: number): void {
  const body = matches(event.tag) ? view(event) : undefined;
  if (body) stream.push({ tag: event.tag, at }, body);
}

export class EventBus {
  keeper: Keeper | undefined;
  /** While this holds, recent events are remembered for listeners that come late. */
  isRemembering = (): boolean => false;
  /** Is told of each event that this master has put in its cluster's feed. */
  onShared: ((tag: string, body: Uint8Array) => void) | undefined;
  private readonly listeners = new Set<Listener>();
  private readonly history = new EventHistory();
  private lastAt = 0;

  constructor(
    private readonly store: Store,
    private readonly clock: Clock,
    private readonly log: Logger,
    private readonly cluster?: Cluster,
  ) {}

  get isHeard(): boolean {
    return this.listeners.size > 0 || this.isRemembering();
  }

  get listenerCount(): number {
    return this.listeners.size;
  }

  /** For events about a write that is yet to be made. */
  prepare(...events: readonly BusEvent[]): News {
    return this.draft(events.map((event) => ({ ...event, body: this.bodyOf(event) })));
  }

  private draft(drafts: readonly (BusEvent & ShownEvent)[]): News {
    const kept = drafts.filter((event) => this.keeper?.wants(event));
    return {
      changes: kept.map(({ tag, body, chainMark = 0 }) => ({
        op: "addEvent",
        event: { tag, data: body(), chainMark },
      })),
      announce: () => {
        for (const draft of drafts) this.deliver(draft);
        if (kept.length > 0) this.keeper?.wake();
      },
    };
  }

  /** For events about a write of another master's. */
  echo(events: readonly BusEvent[]): News {
    const announce = () => {
      for (const event of events) this.deliver({ ...event, body: this.bodyOf(event) });
    };
    return { changes: [], announce };
  }

  /** Resolves once the event is stored, if a reaction wants it. With no room for that, it fails and nobody hears it. */
  async fire(event: BusEvent): Promise<void> {
    const refusal = this.keeper?.refusal(event);
    if (refusal !== undefined) throw new Failure(refusal);
    await this.send(event);
  }

  /** For an event whose source cannot wait or try again. */
  publish(tag: string, fields: BusEvent["fields"], minion?: string): void {
    this.send({ tag, fields, minion }).catch((error) =>
      this.log.error(`An event was lost. ${messageOf(error)}`, { tag }),
    );
  }

  /** Resolves when the listener goes away, or is dropped for not keeping up. */
  listen(
    { pattern, after }: Params<"events.listen">,
    stream: Listener["stream"],
    view: View = ({ body }) => body(),
  ): Promise<void> {
    if (stream.signal.aborted) return Promise.resolve();
    const { promise, resolve, reject } = Promise.withResolvers<void>();
    const listener = { matches: compileFnmatch(pattern), view, stream, looksBack: after !== undefined, end: reject };
    stream.limitBacklog(limits.listenerBytesMax);
    stream.push({});
    for (const { at, body, ...event } of after === undefined ? [] : this.history.since(after))
      show(listener, { ...event, body: () => body }, at);
    this.listeners.add(listener);
    stream.signal.addEventListener("abort", () => {
      this.listeners.delete(listener);
      resolve();
    });
    return promise;
  }

  endListeners(cause: Failure): void {
    for (const listener of this.listeners) listener.end(cause);
    this.listeners.clear();
  }

  /** For an event that was fired at `at`, while this master was out of its cluster. */
  recover(event: ShownEvent, at: number): void {
    this.history.add({ ...event, at, body: event.body() });
    for (const listener of this.listeners) if (listener.looksBack) show(listener, event, at);
  }

  private async send(event: BusEvent): Promise<void> {
    const body = this.bodyOf(event);
    const { changes, announce } = this.draft([{ ...event, body }]);
    const { tag, minion, job } = event;
    if (this.cluster)
      await this.cluster.store.write([...changes, { op: "event", tag, body: body(), minion, jid: job?.jid }]);
    else if (changes.length > 0) await this.store.write(changes);
    this.onShared?.(tag, body());
    announce();
  }

  /** To this master's listeners alone. */
  deliver(event: ShownEvent): void {
    const { tag, minion, job, body } = event;
    const at = Math.max(this.lastAt + 1, this.clock.wallMs() * 1000);
    this.lastAt = at;
    if (this.isRemembering()) this.history.add({ tag, minion, job, at, body: body() });
    else this.history.clear();
    for (const listener of this.listeners) show(listener, event, at);
  }

  private bodyOf({ fields }: BusEvent): () => Uint8Array {
    let body: Uint8Array | undefined;
    return () => {
      body ??= encode(dict(fields()).set("_stamp", stampOf(this.clock.wallMs())));
      return body;
    };
  }
}

/** Tags by which the master reports on jobs, keys, links and runners. */
const RESERVED =
  /^(?:salt\/(?:job|auth|key|run|wheel|presence|batch|cloud|syndic|event|stats|reactors?)|saltbox|\d{20}|minion_start)(?:\/|$)/;
const NAMES_A_MINION =
  /^(?:salt\/(?:minion|beacon|state_result\/\w+|job\/\d{20}\/prog)|minion\/refresh)(?:\/([^/]*)|$)/;

const isTag = (tag: string): boolean => tag !== "" && !/\p{C}/u.test(tag);

/**
 * An operator may stand in for a minion, to try a reaction, but may not forge a report on a job or a key.
 * A runner's job may report its own progress.
 */
export const mayOperatorFire = (tag: string, jid: string | undefined): boolean =>
  isTag(tag) && (!RESERVED.test(tag) || (jid !== undefined && tag.startsWith(`salt/job/${jid}/prog/`)));

/** The fields of an event from its encoded mapping. */
export const fieldsOf = (body: Uint8Array): Record<string, Value> =>
  Object.fromEntries(Array.from(decodeDict(body), ([key, value]) => [str(key), value]));

/** The master's own tags are closed to minions, and a tag that names a minion is open to that minion alone. */
export function mayMinionFire(minion: string, tag: string): boolean {
  if (!isTag(tag)) return false;
  const named = NAMES_A_MINION.exec(tag);
  return named ? named[1] === minion : !RESERVED.test(tag);
}
