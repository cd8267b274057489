// The schedule at one master of a cluster. Each master answers `schedule.*` and keeps its files up to date, and the
// leader runs the jobs.
import type { FSWatcher } from "node:fs";
import { limits } from "../../config/limits.ts";
import { masterKeys } from "../../config/master.ts";
import type { Timer } from "../../host/clock.ts";
import { checkDefinition } from "../../schedule/definition.ts";
import { type Edits, noEdits, readEdits } from "../../schedule/edits.ts";
import { type Run, resume, ScheduledJob } from "../../schedule/job.ts";
import { ProgressFile } from "../../schedule/progress.ts";
import { configuredSchedule } from "../../schedule/reread.ts";
import { watchEdits } from "../../schedule/service.ts";
import { assemble, type Schedule, type Sources } from "../../schedule/sources.ts";
import type { ClusterChange } from "../../store/postgres/news.ts";
import { isFinal, isMasterJob } from "../../store/records.ts";
import { Failure, messageOf } from "../../value/failure.ts";
import { asDict, type Dict, dict, type Value } from "../../value/value.ts";
import { NO_BODY } from "../../wire/frame.ts";
import { Unavailable } from "../../wire/local.ts";
import type { Cluster } from "../cluster/cluster.ts";
import type { Core } from "../core.ts";
import { inTurns } from "./in-turns.ts";
import { EDIT_PREFIX, mirrorEdits } from "./mirror.ts";
import { type Order, orderOf, submitOrder, unfinishedRuns } from "./runs.ts";
import { readStanding, STANDING, Term } from "./term.ts";

const RELOAD = "schedule/reload";

export class SharedSchedule {
  private readonly runId = crypto.randomUUID();
  private readonly watcher: FSWatcher | undefined;
  private readonly progressFile: ProgressFile;
  private readonly follow = inTurns(() => this.followNow());
  private readonly copyProgress = inTurns(() => this.copyProgressNow());
  private readonly starting = new Set<Order>();
  private configured: Dict;
  private edits: Edits = noEdits();
  private term: Term | undefined;
  /** A master that leads from its start has started the cluster. */
  private isTakeOver: boolean;
  private retry: Timer | undefined;
  private complaint: string | undefined;
  private isClosed = false;

  constructor(
    private readonly core: Core,
    private readonly cluster: Cluster,
  ) {
    const { config, log } = core;
    this.configured = config.schedule;
    this.isTakeOver = !cluster.isLeader;
    this.progressFile = new ProgressFile(config.data_dir, log);
    this.watcher = watchEdits(config.data_dir, log, () => this.followSoon());
    cluster.onNews((change) => this.onNews(change));
    cluster.onChange(() => this.onChange());
    this.onChange();
  }

  reload(): void {
    this.configured = this.core.config.schedule;
    this.followSoon();
  }

  /** One request from `schedule.*`. */
  async answer(request: Dict): Promise<Value> {
    const { store } = this.cluster;
    const [action, name] = [request.get("action"), String(request.get("name"))];
    if (action === "reload") this.configured = asDict(request.get("config"));
    try {
      await this.cluster.catchUpPatiently();
      await this.follow();
      await this.term?.flush();
    } catch (error) {
      if (action === "sources") return this.described(messageOf(error));
      throw error;
    }
    if (action === "run") return (await this.runNow(name)) ?? null;
    if (action === "progress") return JSON.stringify((await readStanding(store))?.progress.get(name) ?? null);
    if (action === "reload") await store.write([{ op: "putShared", name: RELOAD, data: NO_BODY }]);
    return this.described();
  }

  close(): void {
    this.isClosed = true;
    this.retry?.cancel();
    this.watcher?.close();
    this.endTerm();
    this.progressFile.close();
  }

  private onChange(): void {
    if (this.cluster.trouble !== undefined) this.endTerm();
    this.followSoon();
    this.copyProgress().catch(() => {});
  }

  private onNews(change: ClusterChange): void {
    if (change.op === "addJob" && isMasterJob(change.job) && !change.hosts.some(isFinal)) {
      // `run_job` at another master.
      const { origin, createdAt } = change.job;
      if (origin?.kind === "schedule") this.term?.scheduler.noteRun(origin.name, createdAt);
    }
    if (change.op !== "putShared") return;
    if (change.name === STANDING) this.copyProgress().catch(() => {});
    if (change.name === RELOAD) this.reread();
    if (change.name === RELOAD || change.name.startsWith(EDIT_PREFIX)) this.followSoon();
  }

  private reread(): void {
    try {
      this.configured = configuredSchedule("master", masterKeys, this.core.config.config_dir);
    } catch (error) {
      this.core.log.error(`Cannot reload the schedule. ${messageOf(error)}`);
    }
  }

  private endTerm(): void {
    this.term?.end(this.cluster.trouble === undefined);
    this.term = undefined;
    this.isTakeOver = true;
  }

  private followSoon(): void {
    const { clock, log } = this.core;
    this.retry?.cancel();
    this.follow().then(
      () => {
        this.complaint = undefined;
      },
      (error) => {
        if (this.isClosed || this.cluster.trouble !== undefined) return;
        const complaint = `Cannot follow the cluster's schedule. ${messageOf(error)}`;
        if (complaint !== this.complaint) log.error(complaint);
        this.complaint = complaint;
        this.retry?.cancel();
        this.retry = clock.after(limits.storeRetryMs, () => this.followSoon());
      },
    );
  }

  private async followNow(): Promise<void> {
    const { data_dir } = this.core.config;
    if (this.isClosed) throw new Failure("The master is stopping.");
    try {
      await mirrorEdits(this.cluster.store, data_dir);
      this.edits = readEdits(data_dir);
    } catch (error) {
      // As on a lone master, a damaged file does not stop the jobs that are known without it.
      if (!(error instanceof Unavailable)) await this.lead();
      throw error;
    }
    await this.lead();
  }

  private async lead(): Promise<void> {
    const { core, cluster, progressFile } = this;
    const { id, store } = cluster;
    if (cluster.isLeader && !this.term) {
      // A lone master that has moved to PostgreSQL has its progress in its file.
      const earlier = (await readStanding(store)) ?? { progress: progressFile.read(), owed: [] };
      if (this.isClosed || !cluster.isLeader || cluster.id !== id) return;
      const { isTakeOver } = this;
      this.term = new Term({ core, store, earlier, isTakeOver, onStored: (now) => progressFile.save(() => now) });
    }
    this.term?.scheduler.update(this.schedule());
  }

  /** For the day that this master goes back to a store of its own. */
  private async copyProgressNow(): Promise<void> {
    const standing = this.cluster.isLeader ? undefined : await readStanding(this.cluster.store);
    if (standing && !this.term) this.progressFile.save(() => standing.progress);
  }

  /** Resolves once the job is stored, or to why it did not start. */
  private async runNow(name: string): Promise<string | undefined> {
    const { core, term, starting } = this;
    if (term) {
      const cause = term.scheduler.runNow(name);
      await term.flush();
      return cause;
    }
    const schedule = this.schedule();
    const definition = checkDefinition(name, schedule.jobs.get(name)?.given ?? null, schedule);
    const [now, random] = [core.clock.wallMs(), Math.random];
    let submitted: Promise<unknown> | undefined;
    function submit(run: Run, skipCause?: string): void {
      const order = orderOf(run, now, skipCause);
      starting.add(order);
      submitted = submitOrder(core, order).finally(() => starting.delete(order));
    }
    const unfinished = () => unfinishedRuns(core, name, starting);
    const launcher = { role: "master", start: submit, skip: submit, unfinished } as const;
    const progress = resume(definition, true, undefined, { since: now, now, random });
    const job = new ScheduledJob(name, definition, progress, { launcher, log: core.log, random });
    const cause = job.run(crypto.randomUUID(), now);
    await submitted;
    return cause;
  }

  private schedule(): Schedule {
    return assemble(this.sources(), this.edits);
  }

  private sources(): Sources {
    const { runId, configured, core } = this;
    return { pillar: new Map(), config: configured, whens: new Map(), returners: core.config.schedule_returner, runId };
  }

  private described(trouble?: string): Dict {
    const sources = this.sources();
    return dict({ ...sources, returners: [...sources.returners], isShared: true, trouble });
  }
}
