// The join endpoint: plain HTTP, by which a minion offers its public key and learns the master's.
import * as v from "valibot";
import { KEY_PATTERN } from "./link-keys.ts";

export const JOIN_PATH = "/v1/join";
/** Takes a key with proof of a join token. An older master does not know the path, and so keeps no key. */
export const TOKEN_PATH = "/v1/join-token";
/** Tells the master's key and time, and a key's state, and changes nothing. */
export const LOOK_PATH = "/v1/look";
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

export const lookSchema = v.object({ key: v.optional(joinOfferSchema) });

export const lookAnswerSchema = v.object({
  masterKey: publicKey,
  timeMs: v.pipe(v.number(), v.finite()),
  /** There is none for a key that has not been offered. */
  state: v.optional(joinAnswerSchema.entries.state),
});

export const tokenId = v.pipe(v.string(), v.regex(/^[0-9a-f]{16}$/));
const proof = v.pipe(v.string(), v.regex(/^[0-9a-f]{64}$/));

export const tokenOfferSchema = v.object({ ...joinOfferSchema.entries, token: tokenId, proof });

const tokenRefusal = v.picklist([
  "wrong",
  "unknown",
  "expired",
  "revoked",
  "used",
  "unmatched",
  "deleted",
  "rejected",
  "denied",
  "shared",
  "full",
]);

export const tokenAnswerSchema = v.union([v.object({ refusal: tokenRefusal }), v.object({ proof })]);

export type LookAnswer = v.InferOutput<typeof lookAnswerSchema>;
export type TokenOffer = v.InferOutput<typeof tokenOfferSchema>;
export type TokenRefusal = v.InferOutput<typeof tokenRefusal>;
export type TokenAnswer = v.InferOutput<typeof tokenAnswerSchema>;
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
