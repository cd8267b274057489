// The join endpoint. Its callers have proved nothing, so all that they can do is offer a key.
// It is a plain listener, since `Bun.serve` can limit neither its connections nor the whole time of a request.
import type { Socket } from "bun";
import * as v from "valibot";
import { limits } from "../config/limits.ts";
import { openFileLimit } from "../host/file-limit.ts";
import type { Logger } from "../host/log.ts";
import { messageOf } from "../value/failure.ts";
import {
  type HttpMessage,
  ID_RULE,
  JOIN_BYTES_MAX,
  JOIN_PATH,
  type JoinAnswer,
  joinOfferSchema,
  readHttp,
  writeHttp,
} from "../wire/join.ts";
import type { keyVerdicts } from "./autosign.ts";
import type { KeyRing } from "./keys.ts";

interface JoinParts {
  readonly address: string;
  readonly port: number;
  readonly masterKey: string;
  readonly keys: KeyRing;
  readonly verdictFor: ReturnType<typeof keyVerdicts>;
  readonly log: Logger;
}

interface Caller {
  received: Buffer;
  readonly deadline: ReturnType<typeof setTimeout>;
}

const refusal = (status: string, error: string) => writeHttp(`HTTP/1.1 ${status}`, { error });
const BUSY = "The master cannot take keys just now.";

export function serveJoin({ address, port, ...parts }: JoinParts): { stop(): void } {
  const connectionsMax = Math.min(limits.joinConnectionsMax, openFileLimit() / 8);
  /** Those whose request is not whole yet, oldest first. */
  const callers = new Map<Socket, Caller>();
  let answering = 0;

  function forget(socket: Socket): void {
    clearTimeout(callers.get(socket)?.deadline);
    callers.delete(socket);
  }

  function expel(socket: Socket): void {
    forget(socket);
    socket.terminate();
  }

  async function respond(request: HttpMessage | undefined): Promise<string> {
    if (!request) return refusal("413 Content Too Large", `An offer takes at most ${JOIN_BYTES_MAX} bytes.`);
    if (answering >= connectionsMax) return refusal("503 Service Unavailable", BUSY);
    answering++;
    try {
      return await answer(request, parts);
    } catch (error) {
      parts.log.error(`Cannot take a key offer: ${messageOf(error)}`);
      return refusal("503 Service Unavailable", BUSY);
    } finally {
      answering--;
    }
  }

  const listener = Bun.listen({
    hostname: address,
    port,
    exclusive: true,
    socket: {
      open(socket) {
        callers.set(socket, { received: Buffer.alloc(0), deadline: setTimeout(expel, limits.joinMsMax, socket) });
        const [oldest] = callers.keys();
        if (oldest && callers.size > connectionsMax) expel(oldest);
      },
      async data(socket, data) {
        const caller = callers.get(socket);
        if (!caller) return;
        caller.received = Buffer.concat([caller.received, data.subarray(0, JOIN_BYTES_MAX - caller.received.length)]);
        const request = readHttp(caller.received);
        if (!request && caller.received.length < JOIN_BYTES_MAX) return;
        forget(socket);
        socket.write(await respond(request));
        socket.close();
      },
      close: forget,
      error: expel,
    },
  });
  return { stop: () => listener.stop(true) };
}

async function answer(
  { startLine, json }: HttpMessage,
  { masterKey, keys, verdictFor, log }: Omit<JoinParts, "address" | "port">,
): Promise<string> {
  if (!startLine.startsWith(`POST ${JOIN_PATH} `))
    return refusal("404 Not Found", "This port takes key offers from saltbox minions.");
  const offer = v.safeParse(joinOfferSchema, json);
  if (!offer.success) return refusal("400 Bad Request", `An offer is JSON with an id and a public key. ${ID_RULE}`);
  const { id, publicKey } = offer.output;
  const state = await keys.offer(id, publicKey, await verdictFor(id));
  if (state === "full")
    log.warning("Turned a key away: too many await a decision. See 'saltbox key -l pre'.", { minion: id });
  return writeHttp("HTTP/1.1 200 OK", { masterKey, state } satisfies JoinAnswer);
}
