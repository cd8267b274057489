// Functions for the keys that may log in as a user.
import type { Context } from "../../declare/context.ts";
import { defineFunction } from "../../declare/function.ts";
import { applySteps } from "../../declare/steps.ts";
import { arg } from "../../value/arg.ts";
import { type Dict, dict, itemsOf } from "../../value/value.ts";
import { existingUser, findUser } from "../user/describe.ts";
import {
  type AuthorizedKey,
  authorizedArgs,
  keysFromSource,
  keysIn,
  readAuthorized,
  statusOf,
  withKeys,
  withoutKeys,
} from "./authorized.ts";
import { chosenUsers, someUsers } from "./key-pairs.ts";
import { fingerprint_hash_type, fingerprintOf, saveStep } from "./keys.ts";

const { user, enc, comment, options, config } = authorizedArgs;
const key = arg.string("The key in base64.");
const cache_keys = arg.unsupported("Nothing is cached.");
const oneKey = { user, key, enc, comment, options, config, cache_keys, fingerprint_hash_type };
const keyFile = {
  user,
  source: arg.string("A file of keys, by its `salt://` or web address or its path."),
  config,
  saltenv: arg.string("The environment of a `salt://` source.").default("base"),
  fingerprint_hash_type,
};

const ANSWERS = { add: "new", update: "replace", exists: "no change" };

interface Target {
  readonly user: string;
  readonly config: string;
}

function linesFor(target: Target): readonly string[] {
  const account = findUser({ name: target.user });
  return account ? readAuthorized(account, target.config).lines : [];
}

function authorize(context: Context, target: Target, keys: readonly AuthorizedKey[]): string {
  const file = readAuthorized(existingUser({ name: target.user }), target.config);
  const { lines, overall } = withKeys(file.lines, keys);
  if (overall !== "exists") applySteps([saveStep(file, lines)], context);
  return ANSWERS[overall];
}

function revoke(context: Context, target: Target, keys: readonly { readonly key: string }[]): string {
  const account = findUser({ name: target.user });
  const file = account && readAuthorized(account, target.config);
  const lines = withoutKeys(file?.lines ?? [], keys);
  if (!file || lines.length === file.lines.length) return "Key not present";
  applySteps([saveStep(file, lines)], context);
  return "Key removed";
}

export const auth_keys = defineFunction({
  doc: "Return the keys that may log in as a user, or as each of several.",
  example: "root",
  args: { user: someUsers, config, fingerprint_hash_type },
  run(args) {
    const describe = (entry: AuthorizedKey) =>
      dict({
        enc: entry.enc,
        comment: entry.comment,
        options: [...entry.options],
        fingerprint: fingerprintOf(entry.key, args.fingerprint_hash_type),
      });
    const found = chosenUsers(args.user).map((account): [string, Dict] => {
      const keys = keysIn(readAuthorized(account, args.config).lines);
      return [account.name, new Map(keys.map((entry) => [entry.key, describe(entry)]))];
    });
    if (args.user && !itemsOf(args.user)) return found[0]?.[1] ?? dict();
    return new Map(found.filter(([, keys]) => keys.size > 0));
  },
});

export const check_key = defineFunction({
  doc: "Return what a key needs: `add`, `update` or `exists`.",
  example: "root AAAA... ssh-ed25519",
  args: oneKey,
  run: (args) => statusOf(linesFor(args), args),
});

export const check_key_file = defineFunction({
  doc: "Return what each key in a file needs: `add`, `update` or `exists`.",
  example: "root salt://keys/alice.pub",
  args: keyFile,
  run: (args, context) =>
    new Map(withKeys(linesFor(args), keysFromSource(context, args.source, args.saltenv)).statuses),
});

export const set_auth_key = defineFunction({
  doc: "Let a key log in as a user. Returns `new`, `replace` or `no change`.",
  example: "root AAAA... enc=ssh-ed25519",
  args: oneKey,
  run: (args, context) => authorize(context, args, [args]),
});

export const set_auth_key_from_file = defineFunction({
  doc: "Let the keys in a file log in as a user. Returns `new`, `replace` or `no change`.",
  example: "root salt://keys/alice.pub",
  args: keyFile,
  run: (args, context) => authorize(context, args, keysFromSource(context, args.source, args.saltenv)),
});

export const rm_auth_key = defineFunction({
  doc: "Stop a key from logging in as a user.",
  example: "root AAAA...",
  args: { user, key, config, fingerprint_hash_type },
  run: (args, context) => revoke(context, args, [args]),
});

export const rm_auth_key_from_file = defineFunction({
  doc: "Stop the keys in a file from logging in as a user.",
  example: "root salt://keys/alice.pub",
  args: keyFile,
  run: (args, context) => revoke(context, args, keysFromSource(context, args.source, args.saltenv)),
});
