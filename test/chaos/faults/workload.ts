// The operators of the scenario `faults`. Each job appends its tag to its host's counter file, then prints its return.
import { type HostRecord, isFinal } from "../../../src/store/records.ts";
import { encode } from "../../../src/value/codec.ts";
import { Failure } from "../../../src/value/failure.ts";
import { dict } from "../../../src/value/value.ts";
import { followJob, submitJob } from "../../../src/wire/follow-job.ts";
import { Unavailable } from "../../../src/wire/local.ts";
import type { MasterClient } from "../../../src/wire/master-client.ts";
import { until } from "../../support/fleet.ts";
import { MINIONS, type Rig } from "./rig.ts";

const OPERATORS = 16;
/** How long an operator waits for a host that is in doubt, and pauses after a job that did not run. */
const PATIENCE_MS = 500;

export interface Order {
  readonly tag: string;
  readonly minions: readonly string[];
  readonly workMs: number;
  readonly returnBytes: number;
  readonly deliverWithinMs: number | undefined;
  readonly batch: string | undefined;
  readonly cancelAfterMs: number | undefined;
  readonly isByCommand: boolean;
  /** Undefined if the master's answer is unknown. */
  isAccepted?: boolean;
  /** The final statuses that the operator was shown. */
  readonly shown: Map<string, string>;
}

export const TAG_PATTERN = /job-\d+/;

export const expectedReturn = ({ tag, returnBytes }: Order, minion: string) =>
  `${tag} ${minion} ${"0".repeat(returnBytes)}`;

function commandOf({ tag, workMs, returnBytes }: Order): string {
  const work = workMs > 0 ? `sleep ${workMs / 1000}; ` : "";
  return `echo ${tag} >> "$HOST_DIR/counter"; ${work}printf '${tag} %s %0${returnBytes}d' "\${HOST_DIR##*/}" 0`;
}

export class Workload {
  readonly orders = new Map<string, Order>();
  accepted = 0;

  constructor(
    private readonly rig: Rig,
    private readonly random,
  ) {}

  async run(isOver: () => boolean): Promise<void> {
    const operate = async () => {
      using master = this.rig.client();
      await until("the master", () => master.call("ping", undefined).catch(() => false));
      while (!isOver()) {
        const order = this.nextOrder();
        await (order.isByCommand ? this.byCommand(order) : this.byClient(master, order));
        // Otherwise an outage would use up the jobs, without running any.
        if (![...order.shown.values()].includes("returned")) await Bun.sleep(PATIENCE_MS);
      }
    };
    await Promise.all(Array.from({ length: OPERATORS }, operate));
  }

  private nextOrder(): Order {
    const { random } = this;
    const isByCommand = random.chance(0.02);
    const isBatched = random.chance(0.03);
    const isCancelled = !isByCommand && random.chance(0.04);
    // Inline, in chunks, and gathered on the master's disk.
    const returnBytes = random.chance(0.96) ? 8 : random.chance(0.95) ? random.between(9000, 300_000) : 1_200_000;
    const order = {
      tag: `job-${this.orders.size}`,
      minions: isBatched || random.chance(0.02) ? MINIONS : [random.pick(MINIONS)],
      workMs: isCancelled || random.chance(0.1) ? random.below(800) : 0,
      returnBytes,
      deliverWithinMs: random.chance(0.3) ? random.pick([1000, 600_000, 600_000]) : undefined,
      batch: isBatched ? random.pick(["1", "2", "1,50%"]) : undefined,
      cancelAfterMs: isCancelled ? random.below(400) : undefined,
      isByCommand,
      shown: new Map(),
    };
    this.orders.set(order.tag, order);
    return order;
  }

  private async byClient(master: MasterClient, order: Order): Promise<void> {
    const { minions, deliverWithinMs, batch, cancelAfterMs } = order;
    const request = {
      target: [...minions],
      targetType: "list",
      fun: "cmd.run",
      body: encode(dict({ arg: [commandOf(order)] })),
      timeoutMs: PATIENCE_MS,
      deliverWithinMs,
      batch: batch && { sizes: batch, waitMs: 0 },
    } as const;
    const submitted = await submitJob(master, request, () => {}).catch(ignoreRefusal);
    order.isAccepted = submitted !== undefined;
    if (!submitted) return;
    this.accepted++;
    const { jid } = submitted;
    if (cancelAfterMs !== undefined) {
      await Bun.sleep(cancelAfterMs);
      const cancel = () => master.call("jobs.cancel", { jid });
      await master.persist(cancel, () => {}).catch(ignoreRefusal);
    }
    const onResult = (host: HostRecord) => isFinal(host) && order.shown.set(host.minion, host.status);
    await followJob(master, jid, { timeoutMs: PATIENCE_MS, onResult, onNotice() {} });
  }

  private async byCommand(order: Order): Promise<void> {
    const { minions, deliverWithinMs, batch } = order;
    const flags = [
      ...(deliverWithinMs ? ["--deliver-within", `${deliverWithinMs / 1000}s`] : []),
      ...(batch ? ["-b", batch] : []),
    ];
    const words = ["-t", "1", "--out=json", ...flags, "-L", minions.join(), "cmd.run", commandOf(order)];
    const { stdout, stderr, status } = await this.rig.fleet.background([
      "run",
      "-c",
      this.rig.nextMaster().configDir,
      ...words,
    ]).finished;
    for (const id of minions) if (stdout.includes(`"${expectedReturn(order, id)}"`)) order.shown.set(id, "returned");
    if (status === 0 && order.shown.size < minions.length) {
      throw new Error(`saltbox run ${words.join(" ")} ended with status 0, but printed:\n${stdout}${stderr}`);
    }
    if (stdout === "") return;
    order.isAccepted = true;
    this.accepted++;
  }
}

/** A full disk and a lost database are the reasons for which the master may say no. */
export function ignoreRefusal(error: unknown): undefined {
  if (
    !(error instanceof Failure) ||
    error instanceof Unavailable ||
    !/full|its database|Cannot use the database/.test(error.message)
  )
    throw error;
}
