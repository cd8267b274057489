// The minion's id and key pair.
import type { MinionConfig } from "../config/minion.ts";
import { zmq } from "../host/native/load.ts";
import { ensurePrivateFolder } from "../host/private-files.ts";
import { Failure } from "../value/failure.ts";
import { ID_RULE, isMinionId } from "../wire/join.ts";
import { readToken } from "../wire/join-token.ts";
import { ensureKeyPair, fromZ85, type KeyPair, readPinnedKey } from "../wire/link-keys.ts";

/** Makes the key pair on first use. */
export function minionIdentity({ id, pki_dir, join_token }: MinionConfig): { id: string; keyPair: KeyPair } {
  if (!isMinionId(id))
    throw new Failure(`${JSON.stringify(id)} cannot be a minion's id. ${ID_RULE} Set 'id', or --id.`);
  ensurePrivateFolder(pki_dir);
  // A pinned key or a token that cannot be read stops the start, rather than each attempt to connect.
  if (readPinnedKey(pki_dir) === undefined && join_token) readToken(join_token);
  return { id, keyPair: ensureKeyPair(pki_dir, () => fromZ85(zmq().curveKeyPair())) };
}
