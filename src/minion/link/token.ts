// Enrols with a join token, at one address. The token itself is never sent.
import * as v from "valibot";
import type { MinionConfig } from "../../config/minion.ts";
import { Failure } from "../../value/failure.ts";
import { type JoinOffer, TOKEN_PATH, type TokenRefusal, tokenAnswerSchema } from "../../wire/join.ts";
import { isSameProof, type JoinToken, masterMark, proofOf } from "../../wire/join-token.ts";
import { fingerprint, pinKey } from "../../wire/link-keys.ts";
import { askJoinPort, lookAtMaster } from "./join-client.ts";
import { checkTrust, keyTrouble } from "./trust.ts";

/** The master has answered, and has not taken the key. */
export class TokenRefused extends Failure {}

/** The key of the master at `address`, if it is the token's. It writes nothing, and tells that master nothing. */
export async function masterOfToken(
  config: MinionConfig,
  address: string,
  token: JoinToken,
  waitMs?: number,
): Promise<string> {
  const seen = await lookAtMaster(address, config.join_port, undefined, waitMs);
  if (!seen) throw new Failure(`The master at ${address} takes no join tokens. Upgrade it, or check 'join_port'.`);
  if (masterMark(seen.masterKey) !== token.master) {
    throw new Failure(
      `The master at ${address} has the key ${fingerprint(seen.masterKey)}, which is not the fingerprint in the join ` +
        "token. The token is from another master or was copied wrongly, or something answers in the master's place.",
    );
  }
  checkTrust(config, address, seen.masterKey);
  return seen.masterKey;
}

/** Pins the master's key once that master has proved that it admitted ours. */
export async function redeemToken(
  config: MinionConfig,
  { address, masterKey }: { readonly address: string; readonly masterKey: string },
  token: JoinToken,
  offer: JoinOffer,
): Promise<void> {
  const request = { ...offer, token: token.id, proof: proofOf("offer", token, offer) };
  const answer = await askJoinPort(address, config.join_port, TOKEN_PATH, request, ({ json }) =>
    v.is(tokenAnswerSchema, json) ? json : undefined,
  );
  if ("refusal" in answer) throw new TokenRefused(refusalText(answer.refusal, config, token, offer));
  if (!isSameProof(answer.proof, proofOf("admission", token, offer)))
    throw new Failure(`What answers at ${address} shows the master's key, but does not know the join token.`);
  pinKey(config.pki_dir, masterKey);
}

function refusalText(refusal: TokenRefusal, config: MinionConfig, token: JoinToken, offer: JoinOffer): string {
  const faults = {
    wrong: "is wrong: the master did not make it, or it was copied wrongly",
    unknown: "is not known to the master: it ended long ago, or the master's store was replaced",
    expired: "has expired",
    revoked: "was revoked",
    used: "has been used already, as often as it allows",
    unmatched: `is not for the id '${offer.id}': its id pattern does not match`,
    deleted: "has admitted this key before, and the key was since deleted",
  };
  if (refusal === "rejected" || refusal === "denied" || refusal === "shared" || refusal === "full")
    return keyTrouble(refusal, config, offer);
  return `The join token ${token.id} ${faults[refusal]}. Make another on the master: saltbox token create`;
}
