// The outcomes that wait for their returners in a daemon.
import { closeSync, fchmodSync, fstatSync, openSync } from "node:fs";
import { limits } from "../config/limits.ts";
import type { MasterConfig } from "../config/master.ts";
import type { MinionConfig } from "../config/minion.ts";
import type { ReturnerName } from "../config/returners.ts";
import type { Clock } from "../host/clock.ts";
import type { Logger } from "../host/log.ts";
import { errorCode, messageOf } from "../value/failure.ts";
import type { Body } from "../wire/channel.ts";
import { type Delivery, launchReturner } from "./launch.ts";

/**
 * A spooled return is made read-only when its first returner starts, so that a daemon which finds it after a restart
 * does not report it again. Unlike a file beside it, this mark cannot outlive the return.
 */
const HANDED_OVER_MODE = 0o400;
const STOPPING = "the daemon is stopping";

interface Entry {
  readonly delivery: Delivery;
  readonly bytes: number;
  /** Its returners that have not finished. The last one closes the file. */
  left: number;
}

interface Lane {
  readonly waiting: Entry[];
  running: number;
}

export class ReturnerQueue {
  private readonly lanes = new Map<ReturnerName, Lane>();
  private isStopping = false;

  constructor(
    private readonly config: MasterConfig | MinionConfig,
    private readonly clock: Clock,
    private readonly log: Logger,
  ) {
    // Not at the exit, by when the daemon's log has been flushed.
    for (const signal of ["SIGTERM", "SIGINT"] as const) process.once(signal, () => this.stop());
  }

  /** The file at `spoolPath`, if there is one, ends with the body. It may be removed as soon as this returns. */
  add(job: Omit<Delivery, "body">, given: Body, spoolPath: string): void {
    const body = hold(given, spoolPath);
    if (!body) return;
    const bytes = job.call.length + (body instanceof Uint8Array ? body.length : 0);
    const entry = { delivery: { ...job, body }, bytes, left: job.names.length };
    // The return goes on its way first.
    this.clock.after(0, () => {
      for (const name of job.names) this.enqueue(name, entry);
    });
  }

  private enqueue(name: ReturnerName, entry: Entry): void {
    const lane = this.lanes.get(name) ?? { waiting: [], running: 0 };
    this.lanes.set(name, lane);
    const { waiting } = lane;
    const bytes = waiting.reduce((sum, other) => sum + other.bytes, entry.bytes);
    if (lane.running < limits.returnerProcessesMax) void this.work(name, lane, entry);
    else if (this.isStopping) this.drop(name, [entry], STOPPING);
    else if (waiting.length < limits.returnerQueueMax && bytes <= limits.returnerQueueBytesMax) waiting.push(entry);
    else this.drop(name, [entry], `its queue is full, with ${waiting.length} waiting`);
  }

  private async work(name: ReturnerName, lane: Lane, first: Entry): Promise<void> {
    lane.running++;
    for (let entry: Entry | undefined = first; entry; entry = lane.waiting.shift()) {
      this.markHandedOver(entry.delivery);
      await launchReturner(name, entry.delivery, this.config, this.log);
      release(entry);
    }
    lane.running--;
  }

  private markHandedOver({ jid, body }: Delivery): void {
    try {
      if ("fd" in body) fchmodSync(body.fd, HANDED_OVER_MODE);
    } catch (error) {
      this.log.warning(`A restart could repeat this job's returners: ${messageOf(error)}`, { jid });
    }
  }

  private stop(): void {
    this.isStopping = true;
    for (const [name, { waiting }] of this.lanes) if (waiting.length > 0) this.drop(name, waiting.splice(0), STOPPING);
  }

  /** In one line, since the log takes only so many a second. */
  private drop(name: ReturnerName, entries: readonly Entry[], why: string): void {
    const jid = entries.map(({ delivery }) => delivery.jid).join();
    this.log.error(`The returner did not run: ${why}.`, { jid, returner: name });
    for (const entry of entries) release(entry);
  }
}

/** Undefined for a return that an earlier daemon has handed over. */
function hold(body: Body, spoolPath: string): Delivery["body"] | undefined {
  let fd: number;
  try {
    fd = openSync(spoolPath, "r");
  } catch (error) {
    if (errorCode(error) === "ENOENT" && body instanceof Uint8Array) return body;
    throw error;
  }
  if ((fstatSync(fd).mode & 0o777) !== HANDED_OVER_MODE) return { fd, length: body.length };
  closeSync(fd);
  return undefined;
}

function release(entry: Entry): void {
  const { body } = entry.delivery;
  if (--entry.left === 0 && "fd" in body) closeSync(body.fd);
}
