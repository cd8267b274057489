// Wheel functions that make a minion's key pair ahead of its first start.
import { existsSync, rmSync } from "node:fs";
import { zmq } from "../../host/native/load.ts";
import { ensurePrivateFolder } from "../../host/private-files.ts";
import { arg } from "../../value/arg.ts";
import { Failure } from "../../value/failure.ts";
import { type Dict, dict } from "../../value/value.ts";
import { ID_RULE, isMinionId } from "../../wire/join.ts";
import { ensureKeyPair, fromZ85, type KeyPair, keyFileText, keyPairPath } from "../../wire/link-keys.ts";
import { defineDirectRunner, type RunnerContext } from "../declare.ts";

const keysize = arg.unsupported("Curve25519 keys have one size.", 2048);
const keydir = arg.absolutePath("Write the pair to `link.key` in this folder, and return no secret.").optional();

function makePair(folder: string | undefined, { isStored }: RunnerContext): { pair: KeyPair; shown: Dict } {
  const pair = fromZ85(zmq().curveKeyPair());
  if (folder === undefined) {
    if (isStored) {
      throw new Failure(
        "A job's return is stored and announced, so it cannot hold a secret key. Give keydir=FOLDER, or run " +
          "this with 'saltbox runner' and no --async.",
      );
    }
    return { pair, shown: dict({ priv: keyFileText(pair), pub: pair.publicKey }) };
  }
  const path = keyPairPath(folder);
  ensurePrivateFolder(folder);
  if (existsSync(path) || ensureKeyPair(folder, () => pair).publicKey !== pair.publicKey)
    throw new Failure(`${path} exists. Remove it, or name another keydir.`);
  return { pair, shown: dict({ path, pub: pair.publicKey }) };
}

export const gen = defineDirectRunner({
  doc: "Make a key pair. `priv` is the content of a minion's `link.key`, which belongs in its pki_dir.",
  args: { id_: arg.string("Any id does the same, since a key holds none.").optional(), keysize, keydir },
  run: async ({ keydir }, context) => makePair(keydir, context).shown,
});

export const gen_accept = defineDirectRunner({
  doc: "Make a key pair as `gen` does, and accept it. If the id has an accepted key, return an empty mapping.",
  example: "web5 keydir=/root/web5",
  args: {
    id_: arg.string("The minion's id."),
    keysize,
    force: arg.boolean("Replace the id's accepted key.").default(false),
    keydir,
  },
  async run({ id_: id, force, keydir }, context) {
    if (!isMinionId(id)) throw new Failure(`${JSON.stringify(id)} cannot be a minion's id. ${ID_RULE}`);
    const { master } = context;
    const keysOfId = async () => (await master.call("keys.list", undefined)).result.filter((key) => key.id === id);
    if (!force && (await keysOfId()).some(({ state }) => state === "accepted")) return new Map();
    const { pair, shown } = makePair(keydir, context);
    const isNew = ({ publicKey }: { publicKey: string }) => publicKey === pair.publicKey;
    try {
      await master.call("keys.offer", { id, publicKey: pair.publicKey });
      const held = await keysOfId();
      if (force || !held.some(({ state }) => state === "accepted"))
        await master.call("keys.change", { action: "accept", keys: held.filter(isNew) });
      if ((await keysOfId()).find(isNew)?.state === "accepted") return shown;
      throw new Failure(`The master did not take the key: too many await a decision, or '${id}' got another.`);
    } catch (error) {
      if (keydir !== undefined) rmSync(keyPairPath(keydir), { force: true });
      throw error;
    }
  },
});
