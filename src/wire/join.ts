// The join endpoint: plain HTTP, by which a minion offers its public key and learns the master's.
import * as v from "valibot";
import { KEY_PATTERN } from "./link-keys.ts";

export const JOIN_PATH = "/v1/join";
/** A whole request or response, with its head. */
export const JOIN_BYTES_MAX = 4096;

/** Ids end up in event tags, logs and terminals. */
export const isMinionId = (id: string): boolean => /^(?!\.\.?$)[^\p{C}\p{Z}/\\]{1,255}$/u.test(id);
export const ID_RULE = "An id has 1 to 255 characters, with no slash, space or control character.";

const publicKey = v.pipe(v.string(), v.regex(KEY_PATTERN));

export const joinOfferSchema = v.object({ id: v.pipe(v.string(), v.check(isMinionId)), publicKey });

export const joinAnswerSchema = v.object({
  masterKey: publicKey,
  /** `shared`: another id has this key. `full`: the master has no room for another key just now. */
  state: v.picklist(["accepted", "pending", "rejected", "denied", "shared", "full"]),
});

export type JoinOffer = v.InferOutput<typeof joinOfferSchema>;
export type JoinAnswer = v.InferOutput<typeof joinAnswerSchema>;

export interface HttpMessage {
  readonly startLine: string;
  /** Undefined if the body is not JSON. */
  readonly json: unknown;
}

/** The one request or the one response of a connection. */
export function writeHttp(startLine: string, json: object, ...headers: string[]): string {
  const body = JSON.stringify(json);
  const usual = ["Connection: close", "Content-Type: application/json", `Content-Length: ${Buffer.byteLength(body)}`];
  return [startLine, ...headers, ...usual, "", body].join("\r\n");
}

/** Undefined until the whole message has arrived. */
export function readHttp(received: Buffer): HttpMessage | undefined {
  const bodyStart = received.indexOf("\r\n\r\n") + 4;
  if (bodyStart < 4) return undefined;
  const head = received.toString("latin1", 0, bodyStart);
  const bodyEnd = bodyStart + Number(/^content-length: *(\d+)/im.exec(head)?.[1] ?? 0);
  if (received.length < bodyEnd) return undefined;
  const startLine = head.slice(0, head.indexOf("\r\n"));
  try {
    return { startLine, json: JSON.parse(received.toString("utf8", bodyStart, bodyEnd)) };
  } catch {
    return { startLine, json: undefined };
  }
}
