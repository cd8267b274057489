// Takes events from the store to the queues of their files, and removes each only when all its jobs are stored.
import { BEACON_EVENT_KEY } from "../../beacons/messages.ts";
import { limits } from "../../config/limits.ts";
import type { ReactorRule } from "../../config/reactor.ts";
import { compileFnmatch } from "../../formats/fnmatch.ts";
import type { StoredEvent } from "../../store/records.ts";
import { messageOf } from "../../value/failure.ts";
import { smallField } from "../../wire/checked.ts";
import type { Core } from "../core.ts";
import type { BusEvent, Keeper } from "../events/bus.ts";
import { placeOf } from "./chains.ts";
import { Fullness } from "./fullness.ts";
import { FileQueue, type Rendering, type Waiting } from "./queue.ts";
import type { Reactor } from "./reactor.ts";
import { Responder } from "./responder.ts";

const PAGE_LENGTH = 256;
const ID_BYTES_MAX = 260;
const CLUSTER_SLACK = 2;

type Tagged = Pick<BusEvent, "tag" | "chainMark">;

const isOwnReport = ({ tag, chainMark = 0 }: Tagged): boolean => chainMark > 0 && /^salt\/(?:run|wheel)\//.test(tag);

export class Intake implements Keeper, Reactor {
  private rules: { matches(tag: string): boolean; readonly files: readonly string[] }[] = [];
  private readonly queues = new Map<string, FileQueue>();
  /** For each event, the files that it has been queued for, and how many of them are yet to finish. */
  private readonly open = new Map<number, { readonly files: Set<string>; left: number }>();
  readonly responder: Responder;
  private readonly fullness: Fullness | undefined;
  private lastNumber = 0;
  private isReading = false;
  private hasNews = false;

  constructor(private readonly core: Core) {
    this.responder = new Responder(core);
    this.fullness = core.words && new Fullness(core, core.words, this.queues);
  }

  /** Events that are already queued for a file still get its reactions. */
  setRules(rules: readonly ReactorRule[]): void {
    this.rules = rules.map(({ tags, files }) => ({ matches: compileFnmatch(tags), files }));
  }

  wants(event: BusEvent): boolean {
    if (isOwnReport(event) && event.tag.endsWith("/ret")) this.noteOutcome(event);
    return this.filesFor(event).length > 0 && this.refusal(event) === undefined;
  }

  refusal(event: BusEvent): string | undefined {
    const files = this.filesFor(event);
    const { minion = "" } = event;
    const hasRoom = (file: string) => this.queueOf(file).hasRoom(minion) && !this.fullness?.isFull(file, minion);
    if (files.length === 0 || files.some(hasRoom)) return undefined;
    for (const file of files) this.reportFull(file);
    return "The master refused the event: too many others wait for the same reaction. Try again later.";
  }

  wake(): void {
    this.hasNews = true;
    if (!this.isReading && this.core.leads()) void this.read();
  }

  waiting(): number {
    return this.open.size;
  }

  close(): void {
    this.responder.close();
    this.fullness?.close();
    for (const queue of this.queues.values()) queue.close();
  }

  private filesFor(event: Tagged): string[] {
    // As in Salt, the reactor passes over the reports on its own runners, and existing rules rely on that.
    if (isOwnReport(event)) return [];
    return [...new Set(this.rules.flatMap(({ matches, files }) => (matches(event.tag) ? files : [])))];
  }

  private async read(): Promise<void> {
    this.isReading = true;
    while (this.hasNews && !this.responder.isClosed) {
      this.hasNews = false;
      const page = await this.useStore(() => this.core.store.events(this.lastNumber, PAGE_LENGTH));
      if (this.responder.isClosed) break;
      for (const event of page ?? []) {
        this.lastNumber = event.number;
        this.hasNews = true;
        this.admit(event);
      }
    }
    this.isReading = false;
  }

  private admit(stored: StoredEvent): void {
    const { number, tag, data } = stored;
    const id = smallField(data, "id", ID_BYTES_MAX);
    const source = typeof id === "string" ? id : "";
    const uuid = tag.startsWith("salt/beacon/") && smallField(data, BEACON_EVENT_KEY, ID_BYTES_MAX);
    const key = typeof uuid === "string" ? `${source}/${uuid}` : String(number);
    this.open.set(number, { files: new Set(), left: 1 });
    this.enqueue({ number, key, tag, source, bytes: data.length, ...placeOf(stored) }, this.filesFor(stored), true);
    void this.release(number);
  }

  /** `isPromised` is for an event that was accepted when there was room. It is kept even if that has gone since. */
  private enqueue(event: Waiting, files: readonly string[], isPromised: boolean): void {
    const open = this.open.get(event.number);
    const roomy = files.filter((file) => this.queueOf(file).hasRoom(event.source));
    for (const file of files) {
      if (!open || open.files.has(file)) continue;
      // The other masters of a cluster hear late that a queue is full, so what they accept must have a bound too.
      const isKept = isPromised && (!this.core.cluster || this.queueOf(file).hasRoom(event.source, CLUSTER_SLACK));
      if (roomy.includes(file) || (isKept && roomy.length === 0)) {
        open.files.add(file);
        open.left++;
        this.queueOf(file).add(event);
        if (this.fullness && !this.queueOf(file).hasRoom(event.source)) this.fullness.tell();
      } else this.reportFull(file);
    }
  }

  private queueOf(file: string): FileQueue {
    const { clock, config, board } = this.core;
    return this.queues.getOrInsertComputed(
      file,
      () =>
        new FileQueue({
          clock,
          rate: () => config.reactor_rate_max,
          minionRate: () => config.reactor_minion_rate_max,
          runnersMax: () => Math.ceil(config.runner_count_max / 2),
          isUnfinished: (jid) => board.jobs.has(jid),
          react: (event) => this.react(event, file),
        }),
    );
  }

  private async react(event: Waiting, file: string): Promise<Rendering> {
    const { files, reactions } = await this.responder.render(event, file);
    // The files of a glob each get a queue of their own.
    this.enqueue(event, files, false);
    const started = this.responder.start(event, file, reactions).finally(() => void this.release(event.number));
    return { jobCount: reactions.length, started };
  }

  private async release(number: number): Promise<void> {
    const open = this.open.get(number);
    // Work that a stop cut short is done at the next start.
    if (!open || --open.left > 0 || this.responder.isClosed) return;
    await this.useStore(() => this.core.store.write([{ op: "deleteEvent", number }]));
    this.open.delete(number);
  }

  private useStore<T>(work: () => Promise<T>): Promise<T | undefined> {
    return this.responder.persist(limits.reactionTriesMax, work).catch((error) => {
      this.responder.report(`The reactor cannot use the store. ${messageOf(error)}`, {});
      return undefined;
    });
  }

  /** Nobody watches these jobs, and no rule hears of them. */
  private noteOutcome({ fields }: BusEvent): void {
    const { success, retcode, jid, fun } = fields();
    if (success && !retcode) return;
    const message = "A reaction's job on the master failed. See 'saltbox runner jobs.lookup_jid'.";
    this.core.log.warning(message, { jid: String(jid), fun: String(fun) });
  }

  private reportFull(file: string): void {
    this.responder.report("Too many events wait for a reaction file, so further ones get no reaction from it.", {
      file,
    });
  }
}
