// Tries a master's two ports, without offering a key or opening a link.
import { limits } from "../../config/limits.ts";
import { lookAtMaster } from "../../minion/link/join-client.ts";
import { errorCode, messageOf } from "../../value/failure.ts";
import type { JoinOffer, LookAnswer } from "../../wire/join.ts";
import { type Finding, fault, faultFrom, ok } from "./finding.ts";

const portRemedy = (key: string, port: number) =>
  `Check that the master runs, that '${key}' is the same on both sides, and that no firewall blocks TCP port ${port}.`;

export interface JoinPortState {
  readonly address: string;
  readonly finding: Finding;
  /** Null from an older master. */
  readonly seen?: LookAnswer | null;
  /** The least by which this host's clock is ahead of the master's, or with a minus, behind it. */
  readonly skewMs?: number;
}

export async function tryJoinPort(address: string, port: number, key?: JoinOffer): Promise<JoinPortState> {
  const askedAt = Date.now();
  try {
    const seen = await lookAtMaster(address, port, key, limits.doctorWaitMs);
    const skewMs = seen ? Math.max(askedAt, Math.min(seen.timeMs, Date.now())) - seen.timeMs : 0;
    return { address, finding: ok(`A master answers at ${address} port ${port}.`), seen, skewMs };
  } catch (error) {
    return { address, finding: { ...faultFrom(error, ""), remedy: portRemedy("join_port", port) } };
  }
}

/** ZeroMQ speaks first, with ten bytes from 0xFF to 0x7F (RFC 23). */
export async function tryLinkPort(address: string, port: number): Promise<Finding> {
  const { promise, resolve } = Promise.withResolvers<string | undefined>();
  const timer = setTimeout(resolve, limits.doctorWaitMs, "no answer");
  const onError = (error: unknown) => resolve(errorCode(error) ?? messageOf(error));
  let received = Buffer.alloc(0);
  const connecting = Bun.connect({
    hostname: address,
    port,
    socket: {
      data(_, data) {
        received = Buffer.concat([received, data.subarray(0, 10 - received.length)]);
        if (received.length === 10)
          resolve(received[0] === 0xff && received[9] === 0x7f ? undefined : "another service answers");
      },
      close: () => resolve("it closed the connection"),
      error: (_, error) => onError(error),
    },
  });
  connecting.catch(onError);
  const cause = await promise;
  clearTimeout(timer);
  connecting.then((socket) => socket.terminate()).catch(() => {});
  return cause === undefined
    ? ok(`ZeroMQ answers at ${address} port ${port}.`)
    : fault(`Cannot reach a master's link at ${address} port ${port} (${cause}).`, portRemedy("link_port", port));
}

/** For a master that is not running: whether it could listen. */
export function tryListening(key: string, address: string, port: number): Finding {
  try {
    Bun.listen({ hostname: address, port, exclusive: true, socket: { data() {} } }).stop(true);
    return ok(`Port ${port} is free on ${address}.`);
  } catch (error) {
    const code = errorCode(error) ?? messageOf(error);
    const remedies: Record<string, string> = {
      EADDRINUSE: `Stop what has the port ('ss -ltnp' names it), or set '${key}' to another.`,
      EACCES: `Set '${key}' to a port above 1023.`,
    };
    return fault(
      `Cannot listen on ${address} port ${port} (${code}).`,
      remedies[code] ?? "Set 'interface' to an address of this host.",
    );
  }
}
