// The audit log: one JSON line for each job, decision and refusal. It has names and ids, and never arguments.

import { limits } from "../../config/limits.ts";
import type { MasterConfig } from "../../config/master.ts";
import { within } from "../../host/clock.ts";
import type { Logger } from "../../host/log.ts";
import type { JobRecord } from "../../store/records.ts";
import { AuditFile } from "./file.ts";

const FORMAT = 1;
const CLOSE_MS_MAX = 2000;
/** Of a file, and of the backlog. */
const REFUSALS_SHARE = 0.25;

/** Who asked, as far as the master knows it. */
export interface Actor {
  readonly via: "socket" | "api" | "job" | "join" | "store" | NonNullable<JobRecord["origin"]>["kind"];
  readonly user?: string | undefined;
  readonly eauth?: string | undefined;
  /** Of the process on the master's socket. */
  readonly uid?: number | undefined;
  readonly address?: string | undefined;
  /** The start of the id of a login or an API token. */
  readonly token?: string | undefined;
  /** The master's job that asked. */
  readonly parent?: string | undefined;
}

export type Details = Readonly<Record<string, string | number | readonly string[] | undefined>>;

function shortened(_: string, value: unknown): unknown {
  if (Array.isArray(value)) return value.slice(0, limits.auditHostsMax);
  const isLong = typeof value === "string" && value.length > limits.auditTextLengthMax;
  return isLong ? `${value.slice(0, limits.auditTextLengthMax)}…` : value;
}

/** All but printable ASCII is escaped, so that no reader finds a line break or a control sequence in a user's text. */
function lineOf(event: string, fields: object): string {
  const json = JSON.stringify({ time: new Date().toISOString(), event, ...fields }, shortened);
  return `${json.replace(/[^ -~]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`)}\n`;
}

export class AuditLog {
  private readonly file: AuditFile;
  /** Takes the refusals that are past their share, so that a flood of them rotates nothing else away. */
  private readonly overflow: AuditFile;
  private refusalBytes = 0;
  private hasOverflowed = false;

  constructor(
    private readonly config: Pick<MasterConfig, "audit_log" | "audit_log_bytes" | "root_dir">,
    log: Logger,
  ) {
    const parts = (ending: string) => ({
      log,
      path: () => this.pathWith(ending),
      bytesMax: () => config.audit_log_bytes,
      gapLine: (count: number) => lineOf("dropped", { count }),
    });
    const onFresh = () => {
      this.refusalBytes = 0;
      this.hasOverflowed = false;
    };
    this.file = new AuditFile({ ...parts(""), onFresh });
    this.overflow = new AuditFile(parts(".refusals"));
  }

  get droppedCount(): number {
    return this.file.droppedCount + this.overflow.droppedCount;
  }

  /** Its entry also brings a file that cannot be written to light at once. */
  open(event: "start" | "reload"): void {
    this.file.reopen();
    this.overflow.reopen();
    this.add(event, { format: FORMAT });
  }

  note(event: string, actor: Actor, details: Details = {}): void {
    this.add(event, { ...actor, ...details });
  }

  refusal(actor: Actor, details: Details): void {
    if (!this.config.audit_log) return;
    const line = lineOf("refusal", { ...actor, ...details });
    const hasRoom =
      this.refusalBytes + line.length <= this.config.audit_log_bytes * REFUSALS_SHARE &&
      this.file.backlogBytes + line.length <= limits.auditBacklogBytesMax * REFUSALS_SHARE;
    if (hasRoom) this.refusalBytes += line.length;
    else if (!this.hasOverflowed) this.add("overflow", { path: this.pathWith(".refusals") });
    this.hasOverflowed ||= !hasRoom;
    (hasRoom ? this.file : this.overflow).add(line);
  }

  job(job: JobRecord, hosts: readonly string[], actor: Actor | undefined): void {
    const { jid, user, origin, fun, target, targetType, retryOf } = job;
    const where = hosts.length === 0 ? {} : { target, target_type: targetType, host_count: hosts.length, hosts };
    const who = { via: origin?.kind, ...actor, user, origin: origin?.name };
    this.add("job", { ...who, jid, fun, retry_of: retryOf, ...where });
  }

  async close(): Promise<void> {
    await within<unknown>(CLOSE_MS_MAX, Promise.all([this.file.close(), this.overflow.close()]), () => {});
  }

  private pathWith(ending: string): string | undefined {
    const { audit_log } = this.config;
    return audit_log ? audit_log + ending : undefined;
  }

  private add(event: string, fields: object): void {
    if (this.config.audit_log) this.file.add(lineOf(event, fields));
  }
}
