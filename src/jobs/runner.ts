// Starts job processes, takes over those of an earlier daemon, and establishes how each one ended.
import { open } from "node:fs/promises";
import { limits } from "../config/limits.ts";
import { spawnSelf } from "../host/child.ts";
import { type Clock, within } from "../host/clock.ts";
import { receivedNote } from "../host/hand-over.ts";
import { LOG_LEVELS, type Logger } from "../host/log.ts";
import type { ExitStatus } from "../host/native/addon.d.ts";
import { childExit, exitText, inheritChildren, signalSession, strangerExit } from "../host/processes.ts";
import { Encoded, encode } from "../value/codec.ts";
import { errorCode, Failure, messageOf } from "../value/failure.ts";
import { type Dict, dict } from "../value/value.ts";
import { encodedField } from "../wire/checked.ts";
import { NO_BODY } from "../wire/frame.ts";
import { type Outcome, unfinished } from "../wire/messages.ts";
import type { Journal, Progress } from "./journal.ts";
import type { Order } from "./order.ts";
import type { Finished, JobRunner, Recovered, RunningJob } from "./table.ts";

interface RunnerParts {
  /** The hidden command that runs one job. */
  readonly command: "job" | "runner-job";
  readonly journal: Journal;
  readonly clock: Clock;
  readonly log: Logger;
  /** The daemon's configuration and its current grains, which every job is given. */
  readonly options: Dict;
  grains(): Dict;
  answerAtOnce: JobRunner["answerAtOnce"];
}

/** `wasSeen` is false for a job that was already gone when this daemon started. */
interface Ending {
  readonly status: ExitStatus | undefined;
  readonly wasSeen: boolean;
}

export class ProcessRunner implements JobRunner {
  readonly answerAtOnce: JobRunner["answerAtOnce"];
  private readonly options: Encoded;

  constructor(private readonly parts: RunnerParts) {
    this.answerAtOnce = parts.answerAtOnce;
    this.options = new Encoded(encode(parts.options));
  }

  async recover(): Promise<Recovered[]> {
    const { journal } = this.parts;
    const recovered: Recovered[] = [];
    const inherited = receivedNote() ? await inheritChildren() : undefined;
    for await (const { message, body } of journal.scan(() => false)) {
      const { order } = message;
      // A return from a newer saltbox stops the minion here, with everything left as it is.
      await journal.readReturn(order.jid);
      // A copy, so that thousands of unsent returns do not keep their whole job files in memory.
      const call = Uint8Array.from(encodedField(body, "call")?.bytes ?? NO_BODY);
      recovered.push({ order, call, job: await this.adopt(order, inherited) });
    }
    return recovered;
  }

  async launch(order: Order, call: Uint8Array, isCancelled: () => boolean): Promise<RunningJob | undefined> {
    const { journal, grains } = this.parts;
    const body = encode(dict({ call: new Encoded(call), options: this.options, grains: grains() }));
    const file = await journal.create(order, body).catch(refuse("it cannot write its journal"));
    if (!file) return undefined;
    let pid: number;
    try {
      const stderr = await open(journal.path(order.jid, "log"), "w", 0o600);
      try {
        if (isCancelled()) throw new Failure("the job was cancelled");
        pid = spawnSelf([this.parts.command, order.jid], file.fd, stderr.fd);
      } finally {
        void stderr.close();
      }
    } catch (error) {
      await journal.discard(order.jid);
      return refuse("it cannot start a process")(error);
    } finally {
      void file.close();
    }
    const ending = childExit(pid).then((status) => ({ status, wasSeen: true }));
    return this.supervise(order, pid, ending);
  }

  async keep(order: Order, call: Uint8Array, outcome: Outcome): Promise<void> {
    const { journal } = this.parts;
    // In this order, a crash cannot leave a job that looks as if it had started and died.
    await journal.writeReturn(order.jid, { outcome, body: NO_BODY });
    await (await journal.create(order, encode(dict({ call: new Encoded(call) }))))?.close();
  }

  retire({ jid, deliverByMs, own }: Order): Promise<void> {
    const { journal, clock } = this.parts;
    // Nobody can send the host's own job again, so it need not be remembered.
    if (own) return journal.retire(jid, new Date(0)).then(() => journal.discard(jid));
    // After a reboot the order's deadline is on another clock, so it is kept within what a deadline can be.
    const leftMs = Math.min(Math.max(0, deliverByMs - clock.steadyMs()), limits.openJobMsMax);
    return journal.retire(jid, new Date(clock.wallMs() + leftMs));
  }

  private async adopt(order: Order, inherited: Map<number, Promise<ExitStatus>> | undefined): Promise<RunningJob> {
    const { journal } = this.parts;
    const isAlive = () => journal.isRunning(order.jid).catch(() => true);
    // After a hand-over the job is still our child, and its exit status ours to collect.
    const childPid = inherited?.size ? (await journal.readProgress(order.jid)).pid : undefined;
    const exit = childPid === undefined ? undefined : inherited?.get(childPid);
    // A job that has returned may have passed its id on to another.
    if (exit && !(await journal.readReturn(order.jid))) {
      const ending = exit.then((status) => ({ status, wasSeen: true }));
      return this.supervise(order, childPid, ending);
    }
    if (!(await isAlive()))
      return this.supervise(order, undefined, Promise.resolve({ status: undefined, wasSeen: false }));
    // Undefined for a job that was started a moment ago, and holds its lock but has not yet written its id.
    const { pid } = await journal.readProgress(order.jid);
    const ending = strangerExit(pid, isAlive).then((status) => ({ status, wasSeen: true }));
    return this.supervise(order, pid, ending);
  }

  private supervise(order: Order, knownPid: number | undefined, ending: Promise<Ending>): RunningJob {
    const { clock, journal } = this.parts;
    let pid = knownPid;
    let stopCause: string | undefined;
    let hasEnded = false;
    let noting: Promise<void> | undefined;
    const endSession = (signal: NodeJS.Signals) => {
      const sessionId = pid;
      if (sessionId === undefined) return;
      signalSession(sessionId, signal);
      clock.after(limits.killGraceMs, () => signalSession(sessionId, "SIGKILL"));
    };
    const finished = ending.then(async ({ status, wasSeen }) => {
      hasEnded = true;
      await noting;
      const spooled = await this.readReturn(order.jid);
      const stderr = this.relayLog(order.jid, await journal.readLogTail(order.jid).catch(messageOf));
      if (spooled) return spooled;
      // What a dead job had started would otherwise run on, accounted for nowhere.
      if (wasSeen && stopCause === undefined) endSession("SIGTERM");
      return this.reportDeath(
        order,
        deathCause(status, wasSeen, this.parts.command === "job" ? "minion" : "master"),
        stopCause ?? (await journal.readStop(order.jid).catch(() => undefined)),
        stderr,
      );
    });
    return {
      pid,
      finished,
      async stop(cause, signal = "SIGTERM") {
        pid ??= (await journal.readProgress(order.jid).catch(() => undefined))?.pid;
        if (hasEnded) return;
        // A full or hung disk must not keep the job alive.
        noting ??= within(limits.stopNoteMsMax, journal.noteStop(order.jid, cause), () => {}).catch(() => {});
        await noting;
        if (hasEnded) return;
        stopCause = cause;
        endSession(signal);
      },
    };
  }

  /** A return that is there but cannot be read just now must not be mistaken for a death. */
  private async readReturn(jid: string): Promise<Finished | undefined> {
    const { journal, log } = this.parts;
    for (const deadline = performance.now() + limits.spoolRetryMsMax; ; await Bun.sleep(limits.storeRetryMs)) {
      try {
        return await journal.readReturn(jid);
      } catch (error) {
        log.error(`Cannot read a job's return: ${messageOf(error)}`, { jid });
        if (performance.now() > deadline) return undefined;
      }
    }
  }

  private async reportDeath({ jid, fun }: Order, how: string, stopCause: string | undefined, stderr: string) {
    const { journal, log } = this.parts;
    const { states, output } = await journal.readProgress(jid).catch((): Progress => ({ states: new Map() }));
    const outcome = stopCause === undefined ? unfinished("died", how) : unfinished("cancelled", `${stopCause} ${how}`);
    const finished = { outcome, body: encode(dict({ stderr: stderr.slice(-limits.stderrTailBytes), states, output })) };
    log.log(stopCause === undefined ? "error" : "info", outcome.cause, { jid, fun });
    await journal
      .writeReturn(jid, finished)
      .catch((error) => log.error(`Cannot spool an outcome: ${messageOf(error)}`, { jid }));
    return finished;
  }

  /** A job logs JSON lines to its stderr. They go to the minion's log, and come back as plain lines with the rest. */
  private relayLog(jid: string, tail: string): string {
    const lines = tail.split("\n").filter((line) => line !== "");
    return lines
      .map((line) => {
        const { level, message, time: _, ...fields } = parseLogLine(line);
        const known = LOG_LEVELS.find((name) => name === level);
        if (!known || typeof message !== "string") return line;
        this.parts.log.log(known, message, { ...fields, jid });
        return message;
      })
      .join("\n");
  }
}

function parseLogLine(line: string): Record<string, string | number | boolean | undefined> {
  try {
    return line.startsWith('{"time"') ? JSON.parse(line) : {};
  } catch {
    return {};
  }
}

function deathCause(status: ExitStatus | undefined, wasSeen: boolean, daemon: string): string {
  if (status) return `The job's process ${exitText(status)}.`;
  if (wasSeen)
    return `The job's process ended with no return. It had outlived its ${daemon}, so its exit status is unknown.`;
  return `The job was interrupted: its process ended while the ${daemon} was not running, by a kill, a crash or a reboot.`;
}

const refuse =
  (what: string) =>
  (error: unknown): never => {
    const isFull = errorCode(error) === "ENOSPC" || errorCode(error) === "EDQUOT";
    throw new Failure(`${what} (${isFull ? "the disk is full" : messageOf(error)}).`);
  };
