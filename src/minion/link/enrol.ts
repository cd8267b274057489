// Gets the minion's key accepted and the master's pinned: by offering the key, or with a join token.
import { existsSync, rmdirSync, rmSync } from "node:fs";
import { dirname } from "node:path";
import * as v from "valibot";
import type { MinionConfig } from "../../config/minion.ts";
import { Failure } from "../../value/failure.ts";
import { JOIN_PATH, type JoinOffer, joinAnswerSchema } from "../../wire/join.ts";
import { type JoinToken, readToken } from "../../wire/join-token.ts";
import { keyPairPath, pinKey, readPinnedKey } from "../../wire/link-keys.ts";
import { minionIdentity } from "../identity.ts";
import { askJoinPort, Unreachable } from "./join-client.ts";
import { answerMs, masterAddresses } from "./masters.ts";
import { masterOfToken, redeemToken, TokenRefused } from "./token.ts";
import { checkTrust, keyTrouble } from "./trust.ts";

export class KeyPending extends Failure {}

/** The master's key, pinned, once ours is accepted. Otherwise it throws a Failure that says what stands in the way. */
export async function enrol(config: MinionConfig, address: string, offer: JoinOffer, waitMs?: number): Promise<string> {
  const { masterKey, state } = await askJoinPort(
    address,
    config.join_port,
    JOIN_PATH,
    offer,
    ({ json }) => (v.is(joinAnswerSchema, json) ? json : undefined),
    waitMs,
  );
  checkTrust(config, address, masterKey);
  if (readPinnedKey(config.pki_dir) === undefined) pinKey(config.pki_dir, masterKey);
  if (state === "accepted") return masterKey;
  throw new (state === "pending" ? KeyPending : Failure)(keyTrouble(state, config, offer));
}

/**
 * Makes the key pair if need be, gets it accepted and pins the master's key; or throws a Failure and leaves the host as
 * it was. Only a new key whose answer was lost is kept, so that a repeat finds it accepted.
 */
export async function enrolWithToken(config: MinionConfig, text: string): Promise<void> {
  const token = readToken(text);
  const master = await findMaster(config, token);
  const keyPath = keyPairPath(config.pki_dir);
  const made: string[] = [];
  for (let path = keyPath; !existsSync(path); path = dirname(path)) made.push(path);
  const { id, keyPair } = minionIdentity(config);
  try {
    await redeemToken(config, master, token, { id, publicKey: keyPair.publicKey });
  } catch (error) {
    try {
      if (error instanceof TokenRefused) for (const path of made) (path === keyPath ? rmSync : rmdirSync)(path);
    } catch {
      // Something else has come to use the folder.
    }
    throw error;
  }
}

async function findMaster(config: MinionConfig, token: JoinToken): Promise<{ address: string; masterKey: string }> {
  const faults: unknown[] = [];
  const note = (error: unknown) => void faults.push(error);
  // The second round is for a slow link, and gives each master all the time.
  for (const silentRounds of [0, Infinity]) {
    const addresses = await masterAddresses(config, silentRounds, note);
    const waitMs = answerMs(addresses.length, silentRounds);
    for (const address of addresses) {
      const masterKey = await masterOfToken(config, address, token, waitMs).catch(note);
      if (masterKey) return { address, masterKey };
    }
    const answer = faults.find((fault) => !(fault instanceof Unreachable));
    if (answer) throw answer;
    if (Math.max(addresses.length, config.master.length) === 1) break;
  }
  throw faults[0];
}
