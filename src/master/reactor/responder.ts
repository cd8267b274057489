// Has a worker render one file for one event, and starts the jobs that come of it.
import { limits } from "../../config/limits.ts";
import type { Timer } from "../../host/clock.ts";
import type { LogFields } from "../../host/log.ts";
import { decode, encode } from "../../value/codec.ts";
import { explain } from "../../value/failure.ts";
import { dict } from "../../value/value.ts";
import { unpack } from "../../wire/frame.ts";
import type { Core } from "../core.ts";
import { WorkerPool } from "../workers/pool.ts";
import { EndedChains, nextMark } from "./chains.ts";
import type { Waiting } from "./queue.ts";
import type { Reaction } from "./reaction.ts";
import type { Rendered } from "./render.ts";

/** Salt's name for the user of these jobs. */
const USER = "Reactor";
/** A service manager may end a worker just before it stops the master, and the event must outlast that. */
const RENDER_TRIES = 2;
const FIRST_PAUSE_MS = 1000;
const NOTHING: Rendered = { files: [], reactions: [], errors: [] };

export class Responder {
  private readonly stopping = new AbortController();
  private readonly pool: WorkerPool;
  private readonly ended = new EndedChains();
  private readonly pauses = new Set<Timer>();
  /** When each recent error was logged, oldest first. */
  private readonly reported = new Map<string, number>();

  constructor(private readonly core: Core) {
    this.pool = new WorkerPool("reactor", encode(core.config.options), core.log, limits.reactorWorkersMax);
  }

  get isClosed(): boolean {
    return this.stopping.signal.aborted;
  }

  renewWorkers(): void {
    this.pool.renew(encode(this.core.config.options));
  }

  close(): void {
    this.stopping.abort();
    for (const pause of this.pauses) pause.cancel();
    this.pool.close();
  }

  /** Errors are logged, and leave nothing to do. */
  async render(event: Waiting, file: string): Promise<Rendered> {
    if (this.ended.has(event, file)) return NOTHING;
    const { config, log } = this.core;
    const { tag, depth } = event;
    const rendered = await this.askWorker(event, file).catch((error) => ({ ...NOTHING, errors: [explain(error)] }));
    for (const error of rendered.errors) this.report(`A reaction failed. ${error}`, { file }, tag);
    if (rendered.reactions.length === 0 || depth < config.reactor_depth_max) return rendered;
    if (this.ended.add(event, file)) {
      const message = `Stopped a chain of reactions at the depth limit of ${config.reactor_depth_max} (reactor_depth_max).`;
      log.error(`${message} Does this file react to what it causes?`, { file, tag });
    }
    return NOTHING;
  }

  /** Resolves to the jids of the jobs that run on the master. */
  async start(event: Waiting, file: string, reactions: readonly Reaction[]): Promise<string[]> {
    const runners: string[] = [];
    const counts = new Map<string, number>();
    for (const reaction of reactions) {
      const { fun, place, delivery } = reaction;
      // After a restart the file is rendered again. Its IDs and arguments may then differ, as when they hold the time.
      const count = counts.getOrInsert(fun, 0);
      counts.set(fun, count + 1);
      const requestId = `reaction:${event.key}:${Bun.hash(`${file}\0${fun}`).toString(36)}:${count}`;
      try {
        const { jid, warnings } = await this.persist(limits.reactionTriesMax, () =>
          this.submit(event, file, reaction, requestId),
        );
        const fields = { place, tag: event.tag };
        for (const warning of warnings) this.core.log.warning(warning, fields);
        if (jid === undefined) this.core.log.warning("No minion matched the target of a reaction.", fields);
        else this.core.log.debug("Started a reaction.", { ...fields, jid });
        if (jid !== undefined && !delivery) runners.push(jid);
      } catch (error) {
        this.report(`A reaction failed. ${place}: ${explain(error)}`, { file }, event.tag);
      }
    }
    return runners;
  }

  /** Tries again after longer and longer pauses. */
  async persist<T>(tries: number, work: () => Promise<T>): Promise<T> {
    for (let tried = 1; ; tried++) {
      try {
        this.stopping.signal.throwIfAborted();
        return await work();
      } catch (error) {
        if (tried >= tries || this.isClosed) throw error;
        this.report(`The reactor will try again. ${explain(error)}`, {});
      }
      const { promise, resolve } = Promise.withResolvers<void>();
      const pause = this.core.clock.after(FIRST_PAUSE_MS * 2 ** (tried - 1), resolve);
      this.pauses.add(pause);
      await promise;
      this.pauses.delete(pause);
    }
  }

  /** A flood of events must not become a flood of the same error. */
  report(message: string, fields: LogFields, tag?: string): void {
    const now = this.core.clock.steadyMs();
    for (const [key, at] of this.reported) {
      if (now - at < limits.reactorRepeatMs) break;
      this.reported.delete(key);
    }
    const key = `${message}\0${fields.file}`;
    if (this.isClosed || this.reported.has(key)) return;
    this.reported.set(key, now);
    this.core.log.error(message, { ...fields, tag });
  }

  private async askWorker({ number, tag, source }: Waiting, file: string): Promise<Rendered> {
    const [stored] = await this.persist(limits.reactionTriesMax, () => this.core.store.events(number - 1, 1));
    if (stored?.number !== number) return NOTHING;
    const task = { operation: "reaction.render", minion: source, labels: undefined };
    const request = encode(dict({ file, tag, data: stored.data }));
    const answer = await this.persist(RENDER_TRIES, () => this.pool.run(task, request, this.stopping.signal));
    return unpack(decode(answer) as Uint8Array).message as Rendered;
  }

  private submit(event: Waiting, file: string, { fun, body, delivery }: Reaction, requestId: string) {
    const { submissions } = this.core;
    const origin = { kind: "reaction", name: file } as const;
    const params = { requestId, fun, user: USER, origin, chainMark: nextMark(event) };
    return delivery ? submissions.submit({ ...delivery, ...params }, body) : submissions.submitToMaster(params, body);
  }
}
