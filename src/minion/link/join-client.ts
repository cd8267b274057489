// Finds the master's addresses, and asks things of its join port.
import { lookup } from "node:dns/promises";
import * as v from "valibot";
import { limits } from "../../config/limits.ts";
import { errorCode, Failure, messageOf } from "../../value/failure.ts";
import {
  type HttpMessage,
  JOIN_BYTES_MAX,
  type JoinOffer,
  LOOK_PATH,
  type LookAnswer,
  lookAnswerSchema,
  readHttp,
  writeHttp,
} from "../../wire/join.ts";

/** No master has answered. */
export class Unreachable extends Failure {}

export async function addressesOf(name: string, waitMs = limits.handshakeMsMax): Promise<string[]> {
  const bare = name.replace(/^\[(.*)\]$/, "$1");
  try {
    const timeout = Bun.sleep(waitMs).then(() => Promise.reject(new Error("timeout")));
    const found = await Promise.race([lookup(bare, { all: true }), timeout]);
    return [...new Set(found.sort((a, b) => a.family - b.family).map(({ address }) => address))];
  } catch (error) {
    throw new Unreachable(
      `Cannot look up the master's name '${name}' (${errorCode(error) ?? "no answer"}). Check 'master', or --master.`,
    );
  }
}

/** Changes nothing at the master. Null from one that is too old to be asked. */
export const lookAtMaster = (
  address: string,
  port: number,
  key?: JoinOffer,
  waitMs?: number,
): Promise<LookAnswer | null> =>
  askJoinPort(
    address,
    port,
    LOOK_PATH,
    { key },
    ({ startLine, json }) => {
      if (v.is(lookAnswerSchema, json)) return json;
      return startLine.includes(" 404 ") && /saltbox/.test(Object(json).error) ? null : undefined;
    },
    waitMs,
  );

/** One request on a plain socket: `fetch` would follow proxy settings, and keep a thread for the minion's whole life. */
export async function askJoinPort<Answer>(
  address: string,
  port: number,
  path: string,
  request: object,
  read: (response: HttpMessage) => Answer | undefined,
  waitMs = limits.handshakeMsMax,
): Promise<Answer> {
  const { promise, resolve, reject } = Promise.withResolvers<HttpMessage>();
  let received = Buffer.alloc(0);
  let isOver = false;
  const timer = setTimeout(() => reject(new Error("no answer")), waitMs);
  const connecting = Bun.connect({
    hostname: address,
    port,
    socket: {
      open(socket) {
        if (isOver) socket.terminate();
        else socket.write(writeHttp(`POST ${path} HTTP/1.1`, request, "Host: saltbox"));
      },
      data(_, data) {
        received = Buffer.concat([received, data.subarray(0, JOIN_BYTES_MAX - received.length)]);
        const response = readHttp(received);
        if (response) resolve(response);
        else if (received.length === JOIN_BYTES_MAX) reject(new Error("the answer is too long"));
      },
      close: () => reject(new Error("it closed the connection")),
      error: (_, error) => reject(error),
    },
  });
  connecting.catch(reject);
  try {
    const response = await promise;
    const answer = read(response);
    if (answer === undefined) throw new Error(`it answered '${response.startLine.slice(0, 40)}', with no key`);
    return answer;
  } catch (error) {
    const cause = errorCode(error) ?? messageOf(error);
    throw new Unreachable(
      `Cannot reach a master at ${address} port ${port} (${cause}). Check that it runs, and 'master' and 'join_port'.`,
    );
  } finally {
    isOver = true;
    clearTimeout(timer);
    connecting.then((socket) => socket.terminate()).catch(() => {});
  }
}
