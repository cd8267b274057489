// The join endpoint: plain HTTP, by which a minion offers its public key and learns the master's.
import * as v from "valibot";
import { KEY_PATTERN } from "./link-keys.ts";

export const JOIN_PATH = "/v1/join";
export const JOIN_BYTES_MAX = 2048;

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
