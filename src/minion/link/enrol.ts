// Offers the minion's key at the master's join endpoint, and decides whether to trust the key that comes back.
import * as v from "valibot";
import { limits } from "../../config/limits.ts";
import type { MinionConfig } from "../../config/minion.ts";
import { errorCode, Failure, messageOf } from "../../value/failure.ts";
import {
  type HttpMessage,
  JOIN_BYTES_MAX,
  JOIN_PATH,
  type JoinAnswer,
  type JoinOffer,
  joinAnswerSchema,
  readHttp,
  writeHttp,
} from "../../wire/join.ts";
import { fingerprint, pinKey, pinnedKeyPath, readPinnedKey } from "../../wire/link-keys.ts";

/** The master's key, pinned, once ours is accepted. Otherwise it throws a Failure that says what stands in the way. */
export async function enrol(config: MinionConfig, address: string, offer: JoinOffer): Promise<string> {
  const { masterKey, state } = await postOffer(address, config.join_port, offer);
  const pinned = readPinnedKey(config.pki_dir);
  if (pinned !== undefined && pinned !== masterKey) {
    throw new Failure(
      `The master at ${address} has the key ${fingerprint(masterKey)}, not the one that this minion trusts. ` +
        `If the master's key was replaced on purpose, remove ${pinnedKeyPath(config.pki_dir)}.`,
    );
  }
  checkFinger(config, masterKey);
  if (pinned === undefined) pinKey(config.pki_dir, masterKey);
  if (state === "accepted") return masterKey;
  const { id } = offer;
  const own = fingerprint(offer.publicKey);
  if (state === "pending") {
    throw new KeyPending(
      `Waiting for the master to accept this minion's key, ${own}. There, run: saltbox key -a ${id}`,
    );
  }
  throw new Failure(
    {
      rejected: `The master has rejected this minion's key, ${own}. To undo that, run there: saltbox key -d ${id}`,
      denied: `The master has another key for the id '${id}'. If this host replaces that one, run there: saltbox key -d ${id}`,
      shared: `The master knows this key under another id. Remove the key from ${config.pki_dir} to get a new one.`,
      full: "The master has too many keys waiting for a decision to take this one.",
    }[state],
  );
}

export class KeyPending extends Failure {}

export function checkFinger({ master_finger }: MinionConfig, masterKey: string): void {
  const digits = (text: string) => text.toLowerCase().replaceAll(":", "").trim();
  if (!master_finger || digits(master_finger) === digits(fingerprint(masterKey))) return;
  throw new Failure(
    `The master's key has the fingerprint ${fingerprint(masterKey)}, but master_finger is ${master_finger}. ` +
      "Compare it with 'saltbox key -F' on the master.",
  );
}

/** One request on a plain socket: `fetch` would follow proxy settings, and keep a thread for the minion's whole life. */
async function postOffer(address: string, port: number, offer: JoinOffer): Promise<JoinAnswer> {
  const { promise, resolve, reject } = Promise.withResolvers<HttpMessage>();
  let received = Buffer.alloc(0);
  let isOver = false;
  const timer = setTimeout(() => reject(new Error("no answer")), limits.handshakeMsMax);
  const connecting = Bun.connect({
    hostname: address,
    port,
    socket: {
      open(socket) {
        if (isOver) socket.terminate();
        else socket.write(writeHttp(`POST ${JOIN_PATH} HTTP/1.1`, offer, "Host: saltbox"));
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
    const { startLine, json } = await promise;
    const answer = v.safeParse(joinAnswerSchema, json);
    if (!answer.success) throw new Error(`it answered '${startLine.slice(0, 40)}', with no key`);
    return answer.output;
  } catch (error) {
    const cause = errorCode(error) ?? messageOf(error);
    throw new Failure(
      `Cannot reach a master at ${address} port ${port} (${cause}). Check that it runs, and 'master' and 'join_port'.`,
    );
  } finally {
    isOver = true;
    clearTimeout(timer);
    connecting.then((socket) => socket.terminate()).catch(() => {});
  }
}
