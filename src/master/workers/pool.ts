// Worker processes, for work that may be slow or never end: reading the file tree, rendering pillar and reactions.
import { limits } from "../../config/limits.ts";
import { spawnConnected } from "../../host/child.ts";
import type { Logger } from "../../host/log.ts";
import type { FramedConnection } from "../../host/native/addon.d.ts";
import { addon } from "../../host/native/load.ts";
import { childExit, exitText, signalSession } from "../../host/processes.ts";
import { tally } from "../../host/tally.ts";
import { Failure } from "../../value/failure.ts";
import { Budget } from "../../wire/budget.ts";
import { type Frame, pack, unpack } from "../../wire/frame.ts";
import { LOCAL_LIMITS } from "../../wire/local-server.ts";
import type { WorkerReply, WorkerTask } from "./process.ts";

const OUTDATED = "the configuration has changed";

export class WorkerPool {
  readonly places: Budget;
  private readonly workers = new Set<PoolWorker>();
  /** The most recently used is last, so that it keeps its caches warm and the others go idle. */
  private idle: PoolWorker[] = [];
  private isStopping = false;

  /** `options` is the master's encoded configuration. */
  constructor(
    private readonly kind: string,
    private options: Uint8Array,
    private readonly log: Logger,
    size = limits.workersMax,
  ) {
    this.places = new Budget(size);
  }

  async run(task: WorkerTask, request: Uint8Array, signal: AbortSignal): Promise<Uint8Array> {
    using _place = await this.places.take(1, signal);
    const worker = this.idle.pop() ?? this.start();
    const { message, body } = await worker.run(task, request).catch((error: Error) => {
      if (this.isStopping) throw error;
      tally("worker_failures");
      this.log.error(error.message, { minion: task.minion, operation: task.operation });
      throw error;
    });
    if (worker.options === this.options) this.rest(worker);
    else worker.end(OUTDATED);
    if (message.failure !== undefined) throw new Failure(message.failure);
    return body;
  }

  /** Later tasks go to workers that have these options. It gives the ends of the tasks that are under way. */
  renew(options: Uint8Array): Promise<unknown>[] {
    this.options = options;
    for (const worker of this.idle) worker.end(OUTDATED);
    return [...this.workers].flatMap(({ task }) => task?.promise.catch(() => {}) ?? []);
  }

  /** A task that is under way fails, and that is no fault. */
  stop(): void {
    this.isStopping = true;
    this.close();
  }

  close(): void {
    for (const worker of this.workers) worker.end("the master is stopping");
  }

  private rest(worker: PoolWorker): void {
    this.idle.at(-1)?.restFor(limits.spareWorkerIdleMs);
    worker.restFor(limits.workerIdleMs);
    this.idle.push(worker);
  }

  private start(): PoolWorker {
    const worker = new PoolWorker(this.kind, this.options, () => {
      this.workers.delete(worker);
      this.idle = this.idle.filter((other) => other !== worker);
    });
    this.workers.add(worker);
    return worker;
  }
}

class PoolWorker {
  private readonly pid: number;
  private readonly connection: FramedConnection;
  task: PromiseWithResolvers<Frame<WorkerReply>> | undefined;
  private timer: ReturnType<typeof setTimeout> | undefined;
  private hasExited = false;

  constructor(
    private readonly kind: string,
    readonly options: Uint8Array,
    private readonly onEnd: () => void,
  ) {
    const { pid, fd } = spawnConnected(kind === "targets" ? ["target-worker"] : ["worker", kind]);
    this.pid = pid;
    this.connection = addon().openFramed(fd, LOCAL_LIMITS, {
      onFrame: (bytes) => {
        this.task?.resolve(unpack(bytes) as Frame<WorkerReply>);
        this.task = undefined;
      },
      onDrain() {},
      // A worker that closes its socket is exiting, and its status will say why.
      onClose: (reason) => {
        if (reason !== "peer-closed" && reason !== "closed") this.end(`its socket failed (${reason})`);
      },
    });
    void childExit(pid).then((status) => {
      this.hasExited = true;
      this.end(`it ${exitText(status)}`);
    });
    this.connection.write(pack({}, options));
  }

  run(task: WorkerTask, request: Uint8Array): Promise<Frame<WorkerReply>> {
    this.task = Promise.withResolvers();
    this.endAfter(limits.workerMsMax, `it took more than ${limits.workerMsMax / 1000} s`);
    this.connection.write(pack(task, request));
    return this.task.promise;
  }

  restFor(idleMs: number): void {
    this.endAfter(idleMs, "it was idle");
  }

  end(why: string): void {
    clearTimeout(this.timer);
    this.onEnd();
    this.connection.close();
    // An idle worker ends by itself when its socket closes. A busy one takes its commands with it.
    if (this.task && !this.hasExited) signalSession(this.pid, "SIGKILL");
    this.task?.reject(new Failure(`The master's ${this.kind} worker was ended: ${why}.`));
    this.task = undefined;
  }

  private endAfter(delayMs: number, why: string): void {
    clearTimeout(this.timer);
    this.timer = setTimeout(() => this.end(why), delayMs);
  }
}
