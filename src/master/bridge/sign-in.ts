// A Salt minion's sign-in. It proves nothing, since public keys are public: only their holders can read the answer.
import { limits } from "../../config/limits.ts";
import { encode } from "../../value/codec.ts";
import { dict, type Value } from "../../value/value.ts";
import { Budget, Shares } from "../../wire/budget.ts";
import { ID_RULE, isMinionId } from "../../wire/join.ts";
import { canonicalSaltKey } from "../../wire/salt-keys.ts";
import type { Core } from "../core.ts";
import { keyVerdicts } from "../enrolment/autosign.ts";
import type { Connection } from "./connection.ts";
import { bytesField, choiceField, neededText, Refused } from "./fields.ts";
import { keySigner } from "./key-signature.ts";
import { ENCRYPTIONS, encryptTo, type MasterRsa, SIGNATURES } from "./rsa.ts";
import type { Sessions } from "./sessions.ts";

/** Leaves threads for the pillar and the jobs of those who are in. */
const AT_ONCE = 2;

export type SignIn = (load: Uint8Array, version: number, connection: Connection) => Promise<Value>;

export function signInDesk(core: Core, rsa: MasterRsa, sessions: Sessions): SignIn {
  const { config, keys, log } = core;
  const verdictFor = keyVerdicts(config, log);
  const turns = new Budget(AT_ONCE);
  const addressTurns = new Shares(AT_ONCE);
  const waiting = new Map<string, number>();
  let waitingCount = 0;
  const signKey = keySigner(config, rsa.publicText);

  function placeFor(address: string): Disposable {
    if (waitingCount >= limits.saltSignInsMax || (waiting.get(address) ?? 0) >= limits.saltAddressSignInsMax)
      throw new Refused("too many minions are signing in");
    function count(change: number): void {
      waitingCount += change;
      waiting.set(address, (waiting.get(address) ?? 0) + change);
      if (waiting.get(address) === 0) waiting.delete(address);
    }
    count(1);
    return { [Symbol.dispose]: () => count(-1) };
  }

  async function fieldsFor(load: Uint8Array, version: number): Promise<Record<string, Value | undefined>> {
    const id = neededText(load, "id");
    if (!isMinionId(id)) throw new Refused(`its id is not valid. ${ID_RULE}`);
    const publicKey = canonicalSaltKey(neededText(load, "pub"));
    if (!publicKey) throw new Refused("its public key is not an RSA key of 1,024 to 8,192 bits");
    const encryption = choiceField(load, "enc_algo", ENCRYPTIONS);
    await core.cluster?.catchUp();
    const state = keys.saltKeyOf(id) === publicKey ? "accepted" : await keys.offer(id, publicKey, await verdictFor(id));
    if (state === "full") log.warning("There is no room for a Salt minion's key. Decide on some.", { minion: id });
    // A minion that is told False exits, so that is only for a decision.
    if (state === "rejected" || state === "denied") return { ret: false };
    const session = sessions.of(id);
    if (state !== "accepted" || session?.publicKey !== publicKey) return { ret: true };
    if (version < 3 && !sessions.mayUseVersion2(id)) {
      log.warning("A Salt minion is too old. Upgrade it to 3006.12 or 3007.4, or list it in salt_minions_v2.", {
        minion: id,
      });
      return { ret: true };
    }
    const sealed = (data: Uint8Array) => encryptTo(publicKey, data, encryption);
    const challenge = bytesField(load, "token");
    const { key, proof } = sessions.shared;
    return {
      enc: "pub",
      pub_key: rsa.publicText,
      pub_sig: await signKey(choiceField(load, "sig_algo", SIGNATURES)),
      publish_port: config.publish_port,
      aes: await sealed(Buffer.from(key.text)),
      session: version >= 3 ? await sealed(Buffer.from(session.key.text)) : undefined,
      // One that was meant for another master is left out, and the minion says so.
      token: challenge && (await rsa.decrypt(challenge, encryption).then(sealed, () => undefined)),
      sig: proof,
    };
  }

  return async (load, version, { address, signal }) => {
    if (load.length > limits.saltSmallRequestBytes) throw new Refused("it is too large for a sign-in");
    using _place = placeFor(address);
    using _addressTurn = await addressTurns.take(address, signal);
    using _turn = await turns.take(1, signal);
    const signature = choiceField(load, "sig_algo", SIGNATURES);
    const nonce = neededText(load, "nonce");
    const packed = encode(dict({ ...(await fieldsFor(load, version)), nonce }));
    return dict({ enc: "clear", load: packed, sig: await rsa.sign(packed, signature) });
  };
}
