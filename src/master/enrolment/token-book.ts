// Makes, lists and revokes join tokens. The store alone holds them.
import { limits } from "../../config/limits.ts";
import { type JoinTokenRecord, tokenState } from "../../store/records.ts";
import type { Store } from "../../store/store.ts";
import { decodeDict, encode } from "../../value/codec.ts";
import { Failure } from "../../value/failure.ts";
import { newTokenId, tokenOf, tokenText } from "../../wire/join-token.ts";
import { keyPairPath, readKeyPair } from "../../wire/link-keys.ts";
import type { Params, Results } from "../../wire/operations.ts";

export async function createToken(
  store: Store,
  pkiDir: string,
  { lifeMs, usesMax, pattern }: Params<"tokens.create">,
  givenLabels: Uint8Array,
): Promise<Results["tokens.create"]> {
  if (givenLabels.length > limits.tokenLabelsBytesMax)
    throw new Failure(`A token's labels may take at most ${limits.tokenLabelsBytesMax} bytes.`);
  const keyPair = readKeyPair(pkiDir);
  if (!keyPair) throw new Failure(`The master's key ${keyPairPath(pkiDir)} is missing. Restore it from a backup.`);
  const now = Date.now();
  const held = await store.joinTokens();
  const isFull = held.length >= limits.tokensMax;
  const stale = held.filter((old) =>
    isFull ? tokenState(old, now) !== "valid" : old.expiresAt + limits.tokenKeptMs < now,
  );
  if (held.length - stale.length >= limits.tokensMax)
    throw new Failure(`There are ${limits.tokensMax} valid tokens already. Revoke some, or give one several uses.`);
  const labels = encode(decodeDict(givenLabels));
  const expiresAt = now + Math.ceil(lifeMs);
  const token: JoinTokenRecord = { id: newTokenId(), createdAt: now, expiresAt, usesMax, uses: 0, pattern, labels };
  await store.write([...stale.map(({ id }) => ({ op: "deleteToken", id }) as const), { op: "addToken", token }]);
  return { token, text: tokenText(tokenOf(keyPair, token.id)) };
}

export async function revokeToken(store: Store, id: string): Promise<undefined> {
  if (!(await store.joinToken(id))) throw new Failure(`There is no token ${id}. See 'saltbox token list'.`);
  await store.write([{ op: "revokeToken", id, at: Date.now() }]);
}
