// The runs of the master's schedule. They are runner jobs, like those of `saltbox runner --async`.
import { jobFunOf } from "../../runners/registry.ts";
import type { Run } from "../../schedule/job.ts";
import { MASTER_HOST } from "../../store/records.ts";
import { encode } from "../../value/codec.ts";
import { messageOf } from "../../value/failure.ts";
import { operatorName } from "../../wire/follow-job.ts";
import type { Core } from "../core.ts";

/** A run that is not on the board yet. However often it is submitted, it makes one job. */
export interface Order {
  readonly name: string;
  readonly requestId: string;
  readonly fun: string;
  /** In base64. */
  readonly call: string;
  readonly at: number;
  /** With this, the job only records that the run did not happen. */
  readonly skipCause?: string | undefined;
}

export const orderOf = ({ name, definition: { options, call }, id }: Run, at: number, skipCause?: string): Order => ({
  name,
  requestId: `schedule/${name}/${id}`,
  fun: jobFunOf(options.function),
  call: encode(call).toBase64(),
  at,
  skipCause,
});

export const notStarted = (order: Order, error: unknown): Order => ({
  ...order,
  skipCause: order.skipCause ?? `The master could not start the job. ${messageOf(error)}`,
});

export function submitOrder({ submissions }: Core, { name, requestId, fun, call, skipCause }: Order) {
  const params = { requestId, fun, user: operatorName(), origin: { kind: "schedule", name } } as const;
  return submissions.submitToMaster(params, Uint8Array.fromBase64(call), skipCause);
}

/** A run outlives a restart of its master, so it counts for that long after the master has gone. */
export function unfinishedRuns({ board, clock, config }: Core, name: string, orders: Iterable<Order>): number {
  const givenUpAt = clock.wallMs() - config.reconnect_grace * 1000;
  const isGivenUp = (jid: string) =>
    board.jobs.get(jid)?.records.some(({ status, changedAt }) => status === "unreachable" && changedAt <= givenUpAt);
  const open = board
    .jobsOn(MASTER_HOST)
    .filter(({ jid, origin }) => origin?.kind === "schedule" && origin.name === name && !isGivenUp(jid));
  const coming = [...orders].filter((order) => order.name === name && order.skipCause === undefined);
  return new Set([...open, ...coming].map(({ requestId }) => requestId)).size;
}
