// A Salt minion's sign-in. It proves nothing, since public keys are public: only their holders can read the answer.
import { limits } from "../../config/limits.ts";
import { encode } from "../../value/codec.ts";
import { dict, type Value } from "../../value/value.ts";
import { Budget } from "../../wire/budget.ts";
import { ID_RULE, isMinionId } from "../../wire/join.ts";
import { canonicalSaltKey } from "../../wire/salt-keys.ts";
import { keyVerdicts } from "../autosign.ts";
import type { Core } from "../core.ts";
import { bytesField, choiceField, neededText, Refused } from "./fields.ts";
import { ENCRYPTIONS, encryptTo, type MasterRsa, SIGNATURES } from "./rsa.ts";
import type { Sessions } from "./sessions.ts";

/** Leaves threads for the pillar and the jobs of those who are in. */
const AT_ONCE = 2;

export function signInDesk(core: Core, rsa: MasterRsa, sessions: Sessions) {
  const { config, keys, log } = core;
  const verdictFor = keyVerdicts(config, log);
  const turns = new Budget(AT_ONCE);

  async function fieldsFor(load: Uint8Array, version: number): Promise<Record<string, Value | undefined>> {
    const id = neededText(load, "id");
    if (!isMinionId(id)) throw new Refused(`its id is not valid. ${ID_RULE}`);
    const publicKey = canonicalSaltKey(neededText(load, "pub"));
    if (!publicKey) throw new Refused("its public key is not an RSA key of 1,024 to 8,192 bits");
    const encryption = choiceField(load, "enc_algo", ENCRYPTIONS);
    const state = keys.saltKeyOf(id) === publicKey ? "accepted" : await keys.offer(id, publicKey, await verdictFor(id));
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
      publish_port: config.publish_port,
      aes: await sealed(Buffer.from(key.text)),
      session: version >= 3 ? await sealed(Buffer.from(session.key.text)) : undefined,
      // One that was meant for another master is left out, and the minion says so.
      token: challenge && (await rsa.decrypt(challenge, encryption).then(sealed, () => undefined)),
      sig: proof,
    };
  }

  return async (load: Uint8Array, version: number, signal: AbortSignal): Promise<Value> => {
    if (turns.waiting >= limits.saltSignInsMax) throw new Refused("too many minions are signing in");
    using _turn = await turns.take(1, signal);
    const signature = choiceField(load, "sig_algo", SIGNATURES);
    const packed = encode(dict({ ...(await fieldsFor(load, version)), nonce: neededText(load, "nonce") }));
    return dict({ enc: "clear", load: packed, sig: await rsa.sign(packed, signature) });
  };
}
