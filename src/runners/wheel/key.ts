// Wheel functions that list minion keys and decide on them.
import { KEY_SECTIONS, KEY_STATES, type KeyRecord, type KeyState } from "../../store/records.ts";
import { arg } from "../../value/arg.ts";
import { Failure } from "../../value/failure.ts";
import { type Dict, dict, isDict } from "../../value/value.ts";
import { fingerprint, keyPairPath, readKeyPair } from "../../wire/link-keys.ts";
import { defineDirectRunner, defineRunner, type RunnerContext } from "../declare.ts";
import { idsByState, type KeyAction, keyMatcher, keysByState, statesNamed } from "./key-views.ts";

type Picks = (key: KeyRecord) => boolean;

const byGlob = arg.custom("An id or a glob, or several with commas between.", "text or a list of texts", (value) => {
  const matches = arg.strings("").parts.convert(value)?.map(keyMatcher);
  return matches && (({ id }: KeyRecord) => matches.some((fits) => fits(id)));
});

/** A key counts only in the section that names it. `isNamed` finds it wherever it is afterwards. */
const bySection = arg.custom(
  "Ids by section, as `key.list_all` gives them.",
  `a mapping from some of ${Object.values(KEY_SECTIONS).join(", ")} to lists of ids`,
  (value) => {
    if (!isDict(value)) return undefined;
    const named = new Map<KeyState, Set<string>>();
    for (const [section, given] of value) {
      if (section === "local") continue;
      const state = KEY_STATES.find((each) => KEY_SECTIONS[each] === section);
      const ids = arg.strings("").parts.convert(given);
      if (!state || !ids) return undefined;
      named.set(state, new Set(ids));
    }
    return {
      picks: ({ id, state }: KeyRecord) => named.get(state)?.has(id) ?? false,
      isNamed: ({ id }: KeyRecord) => named.values().some((ids) => ids.has(id)),
    };
  },
);

const hash_type = arg.unsupported("Fingerprints are SHA-256.", "sha256");
const include = (state: KeyState) => arg.boolean(`Take ${state} keys too.`).default(false);
const acceptArgs = { include_rejected: include("rejected"), include_denied: include("denied") };
const rejectArgs = { include_accepted: include("accepted"), include_denied: include("denied") };

const keysOf = async ({ master }: RunnerContext, picks: Picks = () => true): Promise<KeyRecord[]> =>
  (await master.call("keys.list", undefined)).result.filter(picks);

const everyKey = async (context: RunnerContext): Promise<Dict> =>
  idsByState(await keysOf(context), KEY_STATES, true).set("local", ["master.pem", "master.pub"]);

export const list_all = defineDirectRunner({
  doc: "List the ids of all keys, by section.",
  args: {},
  run: (_, context) => everyKey(context),
});

export const list = defineDirectRunner({
  doc: "List the ids of the keys in one state.",
  example: "accepted",
  args: {
    match: arg.custom("The state.", "accepted, unaccepted, rejected, denied or all", (value) =>
      typeof value === "string" ? statesNamed(value) : undefined,
    ),
  },
  run: async ({ match }, context) =>
    match.length > 1 ? everyKey(context) : idsByState(await keysOf(context), match, true),
});

export const name_match = defineDirectRunner({
  doc: "List the ids that match, by section.",
  example: "'web*'",
  args: { match: byGlob },
  run: async ({ match }, context) => idsByState(await keysOf(context, match)),
});

export const key_str = defineDirectRunner({
  doc: "Show the public keys that match, in hex.",
  example: "web1",
  args: { match: byGlob },
  run: async ({ match }, context) => keysByState(await keysOf(context, match), (publicKey) => publicKey),
});
export { key_str as print };

export const finger = defineDirectRunner({
  doc: "Show the fingerprints of the keys that match.",
  example: "web1",
  args: { match: byGlob, hash_type },
  run: async ({ match }, context) => keysByState(await keysOf(context, match), fingerprint),
});

function ownKey({ config }: RunnerContext, describe: (publicKey: string) => string): Dict {
  const own = readKeyPair(config.pki_dir);
  if (!own) throw new Failure(`There is no ${keyPairPath(config.pki_dir)}. The master makes it when it first starts.`);
  return dict({ local: dict({ "master.pub": describe(own.publicKey) }) });
}

export const finger_master = defineDirectRunner({
  doc: "Show the fingerprint of the master's key.",
  args: { hash_type },
  run: async (_, context) => ownKey(context, fingerprint),
});

export const master_key_str = defineDirectRunner({
  doc: "Show the master's public key, in hex.",
  args: {},
  run: async (_, context) => ownKey(context, (publicKey) => publicKey),
});

type Included = Partial<Record<`include_${KeyState}`, boolean>>;

/** As in Salt, it returns where the named keys are afterwards. */
async function change(context: RunnerContext, action: KeyAction, included: Included, picks: Picks, isNamed = picks) {
  const isOpen = ({ state }: KeyRecord) => action === "delete" || state === "pending" || included[`include_${state}`];
  const keys = (await keysOf(context, picks)).filter(isOpen);
  const changed = (await context.master.call("keys.change", { action, keys })).result;
  const after = await keysOf(context, isNamed);
  const done = new Set(changed.map(({ id }) => id));
  // Two reactions to one offer both try to accept it, and the later one has nothing left to do.
  const goal = action === "accept" ? "accepted" : "rejected";
  const isSettled = ({ id, publicKey }: KeyRecord) => {
    const now = after.find((key) => key.id === id && key.publicKey === publicKey);
    return action === "delete" ? !now : now?.state === goal;
  };
  const left = keys.filter((key) => !done.has(key.id) && !isSettled(key)).map(({ id }) => id);
  if (left.length > 0)
    throw new Failure(`These keys changed meanwhile, or are accepted for another id: ${left.join(", ")}.`);
  return idsByState(after);
}

export const accept = defineRunner({
  doc: "Accept the unaccepted keys that match. Return the sections that matching keys are now in.",
  example: "'web*'",
  args: { match: byGlob, ...acceptArgs },
  run: ({ match, ...included }, context) => change(context, "accept", included, match),
});

export const accept_dict = defineRunner({
  doc: "Accept the keys that are named by section.",
  example: "'{minions_pre: [web1]}'",
  args: { match: bySection, ...acceptArgs },
  run: ({ match, ...included }, context) => change(context, "accept", included, match.picks, match.isNamed),
});

export const reject = defineRunner({
  doc: "Reject the unaccepted keys that match. Return the sections that matching keys are now in.",
  example: "'web*'",
  args: { match: byGlob, ...rejectArgs },
  run: ({ match, ...included }, context) => change(context, "reject", included, match),
});

export const reject_dict = defineRunner({
  doc: "Reject the keys that are named by section.",
  example: "'{minions_pre: [web1]}'",
  args: { match: bySection, ...rejectArgs },
  run: ({ match, ...included }, context) => change(context, "reject", included, match.picks, match.isNamed),
});

const remove = defineRunner({
  doc: "Delete the keys that match, and all that the master holds for them. Their links close at once.",
  example: "web1",
  args: { match: byGlob },
  run: ({ match }, context) => change(context, "delete", {}, match),
});

export { remove as delete };

export const delete_dict = defineRunner({
  doc: "Delete the keys that are named by section.",
  example: "'{minions: [web1]}'",
  args: { match: bySection },
  run: ({ match }, context) => change(context, "delete", {}, match.picks, match.isNamed),
});
