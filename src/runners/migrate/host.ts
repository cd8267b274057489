// One host of a move: the jobs that it is sent, and what the master knows of its two daemons.

import { join } from "node:path";
import * as v from "valibot";
import { limits } from "../../config/limits.ts";
import { callBody } from "../../formats/call.ts";
import { quoteShellWord } from "../../formats/shell-words.ts";
import { SALT_JOURNAL } from "../../store/records.ts";
import { Failure } from "../../value/failure.ts";
import { str } from "../../value/repr.ts";
import { asDict, dict, type Value } from "../../value/value.ts";
import { followJob, submitJob } from "../../wire/follow-job.ts";
import { hostValue } from "../../wire/host-result.ts";
import { type HostStep, type MinionKind, type MoveResults, stepResultSchema } from "../../wire/move-operations.ts";
import type { RunnerContext } from "../declare.ts";

export type Standing = MoveResults["moves.look"];

export const DAEMON_NAMES = { salt: "salt-minion", saltbox: "saltbox" } as const;

export class MovingHost {
  private rootDir: string | undefined;

  constructor(
    readonly id: string,
    readonly context: RunnerContext,
    readonly timeoutMs: number,
  ) {}

  async look(favour?: MinionKind): Promise<Standing> {
    const { master } = this.context;
    return (await this.persist(() => master.call("moves.look", { id: this.id, ...(favour && { favour }) }))).result;
  }

  async pair(offer: { publicKey: string; signature: string }): Promise<void> {
    await this.persist(() => this.context.master.call("moves.pair", { id: this.id, ...offer }));
  }

  async unpair(drop: MinionKind): Promise<void> {
    await this.persist(() => this.context.master.call("moves.unpair", { id: this.id, drop }));
  }

  /** False if the time runs out first. */
  async reaches(holds: (standing: Standing) => boolean, favour?: MinionKind): Promise<boolean> {
    for (const deadline = performance.now() + this.timeoutMs; ; await Bun.sleep(limits.movePollMs)) {
      if (holds(await this.look(favour))) return true;
      if (performance.now() > deadline) return false;
    }
  }

  /** What a function returns on that daemon. Anything else is a `Failure`. */
  async call(kind: MinionKind, fun: string, positional: Value[], keywords: Record<string, Value> = {}): Promise<Value> {
    const { id, timeoutMs } = this;
    const { master, notice } = this.context;
    // After a restart of the master, one daemon is back before the other.
    if (!(await this.reaches((standing) => standing[kind].isConnected, kind)))
      throw new Failure(`${DAEMON_NAMES[kind]} is not connected.`);
    const body = callBody({ positional, keywords: dict(keywords) });
    const { jid = "" } = await submitJob(master, { target: [id], targetType: "list", fun, timeoutMs, body }, notice);
    let value: Value = null;
    let fault: string | undefined = "Its key was withdrawn.";
    if (jid === "") throw new Failure(fault);
    await followJob(master, jid, {
      timeoutMs,
      onNotice: notice,
      onResult(host, returned) {
        value = hostValue(jid, host, returned);
        const hasFailed = host.status !== "returned" || (host.retcode !== 0 && typeof value === "string");
        const isOthers = (host.journalId === SALT_JOURNAL) !== (kind === "salt");
        fault = hasFailed ? str(value) : isOthers ? "The host's other daemon got it. Run this again." : undefined;
      },
    });
    if (fault !== undefined) throw new Failure(`${fun} (job ${jid}) failed: ${fault}`);
    return value;
  }

  /** Has a daemon run a step, by default with the installed program. */
  async step(kind: MinionKind, step: HostStep, request: string[] = [], program?: string) {
    this.rootDir ??= str(await this.call(kind, "config.get", ["root_dir"]));
    const words = [program ?? join(this.rootDir, "usr/local/bin/saltbox"), "move-minion", step, this.rootDir];
    const command = [...words, ...request].map(quoteShellWord).join(" ");
    const done = asDict(await this.call(kind, "cmd.run_all", [command], { python_shell: false, cwd: "/" }));
    const printed = v.safeParse(v.pipe(v.string(), v.parseJson(), stepResultSchema), done.get("stdout"));
    if (done.get("retcode") === 0 && printed.success) return printed.output;
    if (done.get("retcode") === 0) throw new Failure(`${words[0]} did not answer as saltbox does.`);
    const cause = str(done.get("stderr") ?? "").replace(/^saltbox move-minion: /, "");
    throw new Failure(cause || `The step '${step}' ended with status ${str(done.get("retcode") ?? null)}.`);
  }

  private persist<Result>(attempt: () => Promise<Result>): Promise<Result> {
    return this.context.master.persist(attempt, () => {});
  }
}
