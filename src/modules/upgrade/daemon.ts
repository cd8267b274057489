// The minion on this host, as a job sees it while it is replaced. After that it is of another version than the job.
import { limits } from "../../config/limits.ts";
import type { MinionConfig } from "../../config/minion.ts";
import { ProgramSwap } from "../../host/program-swap.ts";
import { arg } from "../../value/arg.ts";
import { decode, encode } from "../../value/codec.ts";
import { Failure } from "../../value/failure.ts";
import { asDict, type Dict, dict, itemsOf, type Value } from "../../value/value.ts";
import { BlockingClient, connectBlocking } from "../../wire/blocking-client.ts";
import { Unavailable } from "../../wire/local.ts";

const POLL_MS = 50;
const UNDER_WAY = "Another upgrade or restart of this minion is under way.";

export const probationArgs = {
  timeout: arg.integer("Seconds within which a new program must connect to the master.", 1, 3600).default(60),
  settle: arg.integer("Seconds for which it must then stay up.", 0, 3600).default(3),
};

export interface Running {
  /** New at each start. */
  readonly instance: string;
  readonly version: string;
  /** Where its program is installed. */
  readonly path: string;
  /** The file that it runs, whatever is at `path` now. */
  readonly code: string;
  readonly isChanging: boolean;
  readonly arrivalId: Value | undefined;
  /** Why the last upgrade was rolled back, if that is how it started. */
  readonly trouble: string | undefined;
  readonly uptimeMs: number;
}

interface Order {
  readonly cause: "upgrade" | "restart";
  readonly timeout: number;
  readonly settle: number;
  readonly keeps_previous?: boolean;
}

export class LocalMinion {
  private readonly client: BlockingClient;

  constructor(private readonly config: MinionConfig) {
    this.client = new BlockingClient("minion", () => connectBlocking("minion", config.sock_dir));
  }

  ask(operation: string, argument: Dict = new Map(), waitMs = limits.daemonSilenceMsMax): Value {
    return decode(this.client.ask(`minion.${operation}`, undefined, encode(argument), waitMs).body);
  }

  /** It throws `Unavailable` if no minion runs. */
  describe(): Running {
    const answer = asDict(this.ask("program"));
    const [path, trouble] = [answer.get("path"), answer.get("trouble")];
    if (typeof path !== "string") throw new Failure("This minion runs from its sources, not from a saltbox binary.");
    return {
      instance: String(answer.get("instance")),
      version: String(answer.get("version")),
      path,
      code: `/proc/${answer.get("pid")}/exe`,
      isChanging: answer.get("is_changing") === true,
      arrivalId: answer.get("arrival_id"),
      trouble: typeof trouble === "string" ? trouble : undefined,
      uptimeMs: Number(answer.get("uptime_ms")),
    };
  }

  /** The minion, with the sole right to change it until the end of the scope. */
  claim(): { running: Running; swap: ProgramSwap } & Disposable {
    const lock = new ProgramSwap("", this.config.data_dir).tryLock();
    if (!lock) throw new Failure(UNDER_WAY);
    try {
      const running = this.describe();
      if (running.isChanging) throw new Failure(UNDER_WAY);
      const swap = new ProgramSwap(running.path, this.config.data_dir);
      return { running, swap, [Symbol.dispose]: () => lock[Symbol.dispose]() };
    } catch (error) {
      lock[Symbol.dispose]();
      throw error;
    }
  }

  isScheduled(jid: string): boolean {
    return (itemsOf(this.ask("running")) ?? [])
      .map(asDict)
      .some((job) => job.get("jid") === jid && job.get("schedule"));
  }

  /** Gives the minion that comes after `before`, or undefined if none answers. A refusal or a rollback throws. */
  handOver(before: Running, order: Order): Running | undefined {
    const id = crypto.randomUUID();
    try {
      this.ask("hand_over", dict({ id, ...order }), 2 * limits.upgradeTrialMsMax + limits.daemonSilenceMsMax);
    } catch (error) {
      // It may have gone before its answer arrived.
      if (!(error instanceof Unavailable)) throw error;
    }
    const waitMs = (order.timeout + order.settle) * 1000 + limits.upgradeReturnMsMax;
    for (const deadline = performance.now() + waitMs; performance.now() < deadline; Bun.sleepSync(POLL_MS)) {
      const after = this.tryDescribe();
      if (!after || after.isChanging || after.instance === before.instance) continue;
      if (after.arrivalId !== id || !after.trouble) return after;
      throw new Failure(`The minion went back to version ${after.version}. ${after.trouble}`);
    }
    return undefined;
  }

  private tryDescribe(): Running | undefined {
    try {
      return this.describe();
    } catch (error) {
      if (error instanceof Failure) return undefined;
      throw error;
    }
  }
}
