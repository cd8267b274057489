// Whether a master's key is the one to trust, and what the master's view of our own key means.
import type { MinionConfig } from "../../config/minion.ts";
import { Failure } from "../../value/failure.ts";
import type { JoinAnswer, JoinOffer } from "../../wire/join.ts";
import { fingerprint, pinnedKeyPath, readPinnedKey } from "../../wire/link-keys.ts";

/** Throws unless the key agrees with the pinned one and with `master_finger`, where there are such. */
export function checkTrust(config: MinionConfig, address: string, masterKey: string): void {
  const pinned = readPinnedKey(config.pki_dir);
  if (pinned !== undefined && pinned !== masterKey) {
    throw new Failure(
      `The master at ${address} has the key ${fingerprint(masterKey)}, not the one that this minion trusts. ` +
        `If the master's key was replaced on purpose, remove ${pinnedKeyPath(config.pki_dir)}.`,
    );
  }
  checkFinger(config, masterKey);
}

export function checkFinger({ master_finger }: MinionConfig, masterKey: string): void {
  const digits = (text: string) => text.toLowerCase().replaceAll(":", "").trim();
  if (!master_finger || digits(master_finger) === digits(fingerprint(masterKey))) return;
  throw new Failure(
    `The master's key has the fingerprint ${fingerprint(masterKey)}, but master_finger is ${master_finger}. ` +
      "Compare it with 'saltbox key -F' on the master.",
  );
}

export function keyTrouble(
  state: Exclude<JoinAnswer["state"], "accepted">,
  config: MinionConfig,
  { id, publicKey }: JoinOffer,
): string {
  const own = fingerprint(publicKey);
  return {
    pending: `Waiting for the master to accept this minion's key, ${own}. There, run: saltbox key -a ${id}`,
    rejected: `The master has rejected this minion's key, ${own}. To undo that, run there: saltbox key -d ${id}`,
    denied: `The master has another key for the id '${id}'. If this host replaces that one, run there: saltbox key -d ${id}`,
    shared: `The master knows this key under another id. Remove the key from ${config.pki_dir} to get a new one.`,
    full: "The master has too many keys waiting for a decision to take this one.",
  }[state];
}
