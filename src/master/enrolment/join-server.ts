// The join endpoint. Its callers have proved nothing, so all that they can do is offer a key or ask after one.
// It is a plain listener, since `Bun.serve` can limit neither its connections nor the whole time of a request.
import type { Socket } from "bun";
import * as v from "valibot";
import { limits } from "../../config/limits.ts";
import { openFileLimit } from "../../host/file-limit.ts";
import { messageOf } from "../../value/failure.ts";
import {
  type HttpMessage,
  ID_RULE,
  JOIN_BYTES_MAX,
  JOIN_PATH,
  type JoinAnswer,
  joinOfferSchema,
  LOOK_PATH,
  type LookAnswer,
  lookSchema,
  readHttp,
  TOKEN_PATH,
  type TokenAnswer,
  tokenOfferSchema,
  writeHttp,
} from "../../wire/join.ts";
import type { Cluster } from "../cluster/cluster.ts";
import { Redeemer, type RedeemParts } from "./redeem-token.ts";

interface JoinParts extends RedeemParts {
  readonly address: string;
  readonly port: number;
  readonly masterKey: string;
  readonly cluster: Cluster | undefined;
}

type Answerer = Omit<JoinParts, "address" | "port"> & { readonly redeemer: Redeemer };

interface Caller {
  received: Buffer;
  readonly deadline: ReturnType<typeof setTimeout>;
}

const refusal = (status: string, error: string) => writeHttp(`HTTP/1.1 ${status}`, { error });
const success = (body: JoinAnswer | LookAnswer | TokenAnswer) => writeHttp("HTTP/1.1 200 OK", body);
const BUSY = "The master cannot take keys just now.";

export function serveJoin({ address, port, ...parts }: JoinParts): { stop(): void } {
  const connectionsMax = Math.min(limits.joinConnectionsMax, openFileLimit() / 8);
  /** Those whose request is not whole yet, oldest first. */
  const callers = new Map<Socket, Caller>();
  const answerer = { ...parts, redeemer: new Redeemer(parts) };
  let answering = 0;

  function forget(socket: Socket): void {
    clearTimeout(callers.get(socket)?.deadline);
    callers.delete(socket);
  }

  function expel(socket: Socket): void {
    forget(socket);
    socket.terminate();
  }

  async function respond(request: HttpMessage | undefined, from: string): Promise<string> {
    if (!request) return refusal("413 Content Too Large", `An offer takes at most ${JOIN_BYTES_MAX} bytes.`);
    if (answering >= connectionsMax) return refusal("503 Service Unavailable", BUSY);
    answering++;
    try {
      await parts.cluster?.catchUp();
      return await answer(request, from, answerer);
    } catch (error) {
      if (!parts.cluster?.trouble) parts.log.error(`Cannot take a key offer: ${messageOf(error)}`);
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
        socket.write(await respond(request, socket.remoteAddress));
        socket.close();
      },
      close: forget,
      error: expel,
    },
  });
  return { stop: () => listener.stop(true) };
}

async function answer({ startLine, json }: HttpMessage, from: string, parts: Answerer): Promise<string> {
  const { masterKey, keys, verdictFor, redeemer, clock, log } = parts;
  const isFor = (path: string) => startLine.startsWith(`POST ${path} `);
  if (isFor(LOOK_PATH) && v.is(lookSchema, json)) {
    const state = json.key && keys.stateOf(json.key.id, json.key.publicKey);
    return success({ masterKey, timeMs: clock.wallMs(), state });
  }
  if (isFor(TOKEN_PATH) && v.is(tokenOfferSchema, json)) return success(await redeemer.redeem(json, from));
  if (isFor(JOIN_PATH) && v.is(joinOfferSchema, json)) {
    const state = await keys.offer(json.id, json.publicKey, await verdictFor(json.id));
    if (state === "full")
      log.warning("Turned a key away: too many await a decision. See 'saltbox key -l pre'.", { minion: json.id });
    return success({ masterKey, state });
  }
  return [JOIN_PATH, TOKEN_PATH, LOOK_PATH].some(isFor)
    ? refusal("400 Bad Request", `An offer is JSON with an id and a public key. ${ID_RULE}`)
    : refusal("404 Not Found", "This port takes key offers from saltbox minions.");
}
