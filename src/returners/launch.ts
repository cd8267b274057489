// Runs one returner on one outcome, in a process of its own and under a deadline.
import type { MasterConfig } from "../config/master.ts";
import type { MinionConfig } from "../config/minion.ts";
import type { ReturnerName } from "../config/returners.ts";
import { spawnConnected } from "../host/child.ts";
import type { Logger, LogLevel } from "../host/log.ts";
import { addon } from "../host/native/load.ts";
import { childExit, exitText, signalSession } from "../host/processes.ts";
import { Encoded, encode } from "../value/codec.ts";
import { messageOf } from "../value/failure.ts";
import { type Dict, dict } from "../value/value.ts";
import { pack, unpack } from "../wire/frame.ts";
import type { Outcome } from "../wire/messages.ts";

export interface Delivery {
  readonly jid: string;
  readonly fun: string;
  readonly outcome: Outcome;
  /** All the returners of the job. */
  readonly names: readonly ReturnerName[];
  readonly call: Uint8Array;
  /** In memory, or the last `length` bytes of an open file. */
  readonly body: Uint8Array | { readonly fd: number; readonly length: number };
  /** Left out, the process finds them for itself. */
  readonly grains?: Dict | undefined;
  readonly pillar?: Dict | undefined;
}

/** What the process is sent. Body: a mapping of `options` and `call`, and any of `body`, `grains` and `pillar`. */
export interface ReturnerOrder extends Pick<Delivery, "jid" | "fun" | "outcome" | "names"> {
  readonly name: ReturnerName;
  /** Set if the outcome's body is at the end of the file that the process inherits. */
  readonly fileBytes: number | undefined;
}

/** What it sends back. */
export interface ReturnerLogEntry {
  readonly level: LogLevel;
  readonly message: string;
}

export const LOG_ENTRY_LENGTH_MAX = 2000;
/** A longer delay would overflow `setTimeout`. */
export const timeoutMsOf = ({ returner_timeout }: MasterConfig | MinionConfig): number =>
  Math.min(Math.ceil(returner_timeout * 1000), 2 ** 30);

/** Never rejects: whatever goes wrong is logged. */
export async function launchReturner(
  name: ReturnerName,
  delivery: Delivery,
  config: MasterConfig | MinionConfig,
  log: Logger,
): Promise<void> {
  const report = ({ level, message }: ReturnerLogEntry) =>
    log.log(level, message, { jid: delivery.jid, returner: name });
  const fault = await supervise(name, delivery, config, report).catch(
    (error) => `could not start: ${messageOf(error)}`,
  );
  if (fault) report({ level: "error", message: `The returner ${fault}.` });
}

async function supervise(
  name: ReturnerName,
  { jid, fun, outcome, names, call, body, grains, pillar }: Delivery,
  config: MasterConfig | MinionConfig,
  report: (entry: ReturnerLogEntry) => void,
): Promise<string | undefined> {
  const [inMemory, file] = body instanceof Uint8Array ? [body] : [undefined, body];
  const order: ReturnerOrder = { name, jid, fun, outcome, names, fileBytes: file?.length };
  const request = encode(dict({ options: config.options, call: new Encoded(call), body: inMemory, grains, pillar }));
  const timeoutMs = timeoutMsOf(config);
  const { pid, fd } = spawnConnected(["returners", `${name}:${jid}`], file?.fd);
  let isLate = false;
  const deadline = setTimeout(() => {
    isLate = true;
    signalSession(pid, "SIGKILL");
  }, timeoutMs);
  const exit = childExit(pid).finally(() => clearTimeout(deadline));
  const closed = Promise.withResolvers<unknown>();
  const connection = addon().openFramed(
    fd,
    { frameBytesMax: 8 * LOG_ENTRY_LENGTH_MAX, outboxBytesMax: 1, readMsMax: timeoutMs, writeMsMax: timeoutMs },
    { onFrame: (frame) => report(unpack(frame).message as ReturnerLogEntry), onDrain() {}, onClose: closed.resolve },
  );
  connection.write(pack(order, request));
  const [status] = await Promise.all([exit, closed.promise]);
  if (status.code === 0) return undefined;
  return isLate ? `did not finish within ${config.returner_timeout} s, and was ended` : exitText(status);
}
