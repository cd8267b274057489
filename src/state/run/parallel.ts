// The processes of `parallel` states. Each is this program again, which reads one task and writes one report.
import { closeSync } from "node:fs";
import { limits } from "../../config/limits.ts";
import type { Context } from "../../declare/context.ts";
import { variablesOf } from "../../host/environment.ts";
import type { ExitStatus } from "../../host/native/addon.d.ts";
import { addon } from "../../host/native/load.ts";
import { Input, Output } from "../../host/run-streams.ts";
import { selfCommand } from "../../host/self.ts";
import { explain } from "../../value/failure.ts";
import { decodeReply, encodeRequest, PARALLEL_COMMAND, type Reply } from "./parallel-message.ts";
import type { Task } from "./perform.ts";
import { failed } from "./result.ts";

const STDERR = 2;
/** How often a wait looks at deadlines, and for a process that has closed its output and is about to exit. */
const RECHECK_MS = { running: 1000, exiting: 1 };

class Child {
  readonly input: Input;
  readonly output = new Output(limits.bodyBytesMax, undefined);
  private readonly pid: number;
  private readonly startMs = performance.now();
  private isOverdue = false;

  constructor(request: Uint8Array) {
    this.input = new Input(request);
    const fds = [this.input.farEnd, this.output.farEnd];
    try {
      const env = variablesOf(process.env);
      // It stays in our process group, so whatever ends the job ends it too.
      this.pid = addon().spawn({ ...selfCommand(PARALLEL_COMMAND), env, fds: [...fds, STDERR], isolation: "none" });
    } catch (error) {
      this.close();
      throw error;
    } finally {
      for (const fd of fds) closeSync(fd);
    }
  }

  /** Undefined while the process runs. */
  reply(): Reply | undefined {
    const durationMs = performance.now() - this.startMs;
    if (this.output.isOpen && durationMs > limits.parallelStateMsMax) {
      this.isOverdue = true;
      process.kill(this.pid, "SIGKILL");
      this.close();
    }
    const status = this.output.isOpen ? undefined : addon().reap(this.pid);
    if (!status) return undefined;
    this.close();
    try {
      if (status.code === 0) return decodeReply(this.output.bytes());
      return { report: failed(`The state's process ${this.ending(status)} before it gave a result.`), durationMs };
    } catch (error) {
      return { report: failed(`The result of the state's process is unreadable. ${explain(error)}`), durationMs };
    }
  }

  private ending({ code, signal }: ExitStatus): string {
    if (this.isOverdue) return `passed the limit of ${limits.parallelStateMsMax / 1000} seconds and was ended`;
    return code === undefined ? `died of signal ${signal}` : `exited with status ${code}`;
  }

  private close(): void {
    this.input.close();
    this.output.close();
  }
}

export class ParallelStates {
  private readonly running = new Map<Child, (reply: Reply) => void>();

  /** Returns once the process has its whole task. `onReply` is called from this or a later method call. */
  start(task: Task, context: Context, onReply: (reply: Reply) => void): void {
    this.waitUntil(() => this.running.size < limits.parallelStatesMax);
    const child = new Child(encodeRequest(task, context));
    this.running.set(child, onReply);
    this.waitUntil(() => !child.input.isOpen);
  }

  waitUntil(isDone: () => boolean): void {
    while (this.running.size > 0 && !isDone()) {
      const isExiting = this.running.keys().some((child) => !child.output.isOpen);
      this.collect(isExiting ? RECHECK_MS.exiting : RECHECK_MS.running);
    }
  }

  waitForAll(): void {
    this.waitUntil(() => false);
  }

  /** Hands over the replies that have come. */
  collect(waitMs = 0): void {
    if (this.running.size === 0) return;
    const streams = [...this.running.keys()].flatMap(({ input, output }) => [input, output]);
    const open = streams.filter((stream) => stream.isOpen);
    const ready = addon().poll(
      open.map((stream) => stream.fd),
      open.map((stream) => stream.events),
      waitMs,
    );
    for (const [index, found] of ready.entries()) if (found) open[index]?.pump(found);
    for (const [child, onReply] of this.running) {
      const reply = child.reply();
      if (!reply) continue;
      this.running.delete(child);
      onReply(reply);
    }
  }
}
