// The live stream. Events only say that something happened: what is sent is gathered, so its rate is fixed.
import { limits } from "../../config/limits.ts";
import { compileFnmatch } from "../../formats/fnmatch.ts";
import { isStateRun } from "../../formats/state-runs.ts";
import { decode } from "../../value/codec.ts";
import { explain, Failure } from "../../value/failure.ts";
import { Denied } from "../../wire/local.ts";
import type { Call } from "../call.ts";
import type { Outlet } from "../outlets.ts";
import type { Job, LiveEvent, LiveMessage } from "./contract.ts";
import { shownJob } from "./jobs.ts";
import { valueText } from "./texts.ts";

type Stale = Extract<LiveMessage, { type: "update" }>["stale"][number];

const JOBS_MAX = 50;
const EVENT_BYTES_MAX = 64 * 1024;
const EVENT_LENGTH_MAX = 4096;
const JID_IN_TAG = /^salt(?:box)?\/(?:job|run|wheel)\/(\d{20})\//;

interface Heard {
  readonly tag: string;
  readonly at: number;
  /** Undefined if it is large. */
  readonly body: Uint8Array | undefined;
}

const shownEvent = ({ tag, at, body }: Heard): LiveEvent => ({
  tag,
  at: Math.floor(at / 1000),
  data: body ? valueText(decode(body), EVENT_LENGTH_MAX) : { text: "", isCut: true },
});

export class LiveFeed {
  private heard: Heard[] = [];
  private dropped = 0;
  private readonly stale = new Set<Stale>();
  private readonly touched = new Set<string>();
  /** How each unfinished job stood when it was last sent. A host that starts makes no event, so these are polled. */
  private open = new Map<string, string>();
  private revision: number | undefined;
  private isListening = false;
  private beatAt = 0;
  private fleetAt = 0;
  private readonly isShown: (tag: string) => boolean;

  constructor(
    private readonly call: Call,
    pattern: string,
  ) {
    this.isShown = compileFnmatch(pattern);
  }

  async feed({ signal, send }: Outlet): Promise<void> {
    const tell = (message: LiveMessage) => send(`data: ${JSON.stringify(message)}\n\n`);
    try {
      for (; !signal.aborted; await Bun.sleep(limits.liveGatherMs)) {
        if (!this.isListening) await this.listen();
        const isBeatDue = performance.now() >= this.beatAt;
        if (isBeatDue) {
          await this.askRevision();
          this.beatAt = performance.now() + limits.liveHeartbeatMs - limits.liveGatherMs;
          tell({ type: "heartbeat", everyMs: limits.liveHeartbeatMs });
        }
        const jobs = isBeatDue || this.touched.size + this.open.size > 0 ? await this.changedJobs() : [];
        const [events, dropped, stale] = [this.heard.splice(0).map(shownEvent), this.dropped, this.takeStale()];
        this.dropped = 0;
        if (events.length + jobs.length + stale.length > 0) tell({ type: "update", events, dropped, jobs, stale });
      }
    } catch (error) {
      if (!(error instanceof Failure)) throw error;
      tell({ type: "end", reason: error instanceof Denied ? "login" : "master", error: explain(error) });
    }
  }

  /** A listener that ends, as one that fell behind does, is replaced. If the cause lasts, that fails. */
  private listen(): Promise<void> {
    const client = this.call.newClient();
    const { promise, resolve, reject } = Promise.withResolvers<void>();
    const onItem = ({ tag, at = 0 }: { tag?: string; at?: number }, body: Uint8Array) => {
      this.isListening = true;
      if (tag === undefined) resolve();
      else this.hear(tag, at, body);
    };
    void client
      .call("events.listen", { pattern: "*" }, { onItem })
      .then(() => reject(new Failure("The master ended the stream.")), reject)
      .finally(() => {
        client[Symbol.dispose]();
        this.isListening = false;
        this.stale.add("fleet").add("keys").add("jobs");
      });
    return promise;
  }

  private hear(tag: string, at: number, body: Uint8Array): void {
    const jid = JID_IN_TAG.exec(tag)?.[1];
    if (jid !== undefined && !this.touched.has(jid)) {
      if (this.touched.size < JOBS_MAX) this.touched.add(jid);
      else this.stale.add("jobs").add("fleet");
    }
    if (tag === "salt/key" || tag === "salt/auth") this.stale.add("keys").add("fleet");
    if (!this.isShown(tag)) return;
    this.heard.push({ tag, at, body: body.length > EVENT_BYTES_MAX ? undefined : body });
    if (this.heard.length <= limits.liveEventsMax) return;
    this.heard.shift();
    this.dropped++;
  }

  private async askRevision(): Promise<void> {
    const { result } = await this.call.master.call("fleet.revision", undefined);
    if (result !== (this.revision ?? result)) this.stale.add("fleet");
    this.revision = result;
  }

  private async changedJobs(): Promise<Job[]> {
    const { master } = this.call;
    const jids = new Set([...this.touched, ...this.open.keys()]);
    this.touched.clear();
    const running = (await master.call("fleet.jobs", { status: "open", limit: JOBS_MAX })).result;
    for (const { jid } of running.jobs) jids.delete(jid);
    const asked = { jids: [...jids], limit: jids.size + 1 };
    const others = jids.size > 0 ? (await master.call("fleet.jobs", asked)).result : { jobs: [] };
    if (others.next !== undefined) this.stale.add("jobs");
    const before = this.open;
    const standing = ({ counts, isCancelled }: Pick<Job, "counts" | "isCancelled">) =>
      JSON.stringify([counts, isCancelled]);
    this.open = new Map(running.jobs.map((job) => [job.jid, standing(job)]));
    const changed = [...running.jobs, ...others.jobs].filter((job) => before.get(job.jid) !== standing(job));
    if (changed.some(({ fun, counts }) => isStateRun(fun) && (counts.ok ?? counts.failed))) this.stale.add("fleet");
    return changed.map(shownJob);
  }

  /** The fleet and its keys are the dearest to list, so a page is told to do that less often. */
  private takeStale(): Stale[] {
    const now = performance.now();
    const due = [...this.stale].filter((kind) => kind === "jobs" || now >= this.fleetAt);
    if (due.some((kind) => kind !== "jobs")) this.fleetAt = now + limits.liveHeartbeatMs / 2;
    for (const kind of due) this.stale.delete(kind);
    return due;
  }
}
