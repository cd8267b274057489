// `master_sign_pubkey`: a signature of the master's key by another, which lets a minion trust several masters.
import { join } from "node:path";
import type { MasterConfig } from "../../config/master.ts";
import { readText } from "../../host/text-file.ts";
import { Failure, messageOf } from "../../value/failure.ts";
import { readSaltMasterKey } from "../../wire/salt-keys.ts";
import { MasterRsa, type Signature } from "./rsa.ts";

/** It gives base64, or undefined when the setting is off: a minion refuses a signature that it does not expect. */
export function keySigner(config: MasterConfig, keyText: string): (kind: Signature) => Promise<string> | undefined {
  if (!config.master_sign_pubkey) return () => undefined;
  try {
    if (config.master_use_pubkey_signature) {
      const made = Promise.resolve(readText(join(config.pki_dir, config.master_pubkey_signature)).trim());
      return () => made;
    }
    const signer = new MasterRsa(readSaltMasterKey(join(config.pki_dir, `${config.master_sign_key_name}.pem`)));
    const made = new Map<Signature, Promise<string>>();
    const sign = async (kind: Signature) =>
      Buffer.from(await signer.sign(Buffer.from(keyText), kind)).toString("base64");
    return (kind) => made.getOrInsertComputed(kind, sign);
  } catch (error) {
    throw new Failure(`'master_sign_pubkey' needs its file from the Salt master's pki_dir. ${messageOf(error)}`);
  }
}
