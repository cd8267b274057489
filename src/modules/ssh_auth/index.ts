// The states of the keys that may log in as a user.
import type { Module } from "../../declare/module.ts";
import { done, reportAfter } from "../../declare/report-after.ts";
import { defineState, type Plan, type StateContext, unchanged } from "../../declare/state.ts";
import { type ArgValues, arg } from "../../value/arg.ts";
import type { Dict } from "../../value/value.ts";
import {
  type AuthorizedKey,
  authorizedArgs,
  keyFromText,
  keysFromSource,
  keysIn,
  readAuthorized,
  withKeys,
  withoutKeys,
} from "../ssh/authorized.ts";
import { fingerprint_hash_type, type KeyFile, saveStep } from "../ssh/keys.ts";
import { existingUser, findUser } from "../user/describe.ts";

const keyArgs = {
  name: arg.string("The key in base64, or its whole line. With `source`, only a label."),
  ...authorizedArgs,
  source: arg.string("A file of keys, by its `salt://` or web address or its path.").default(""),
  fingerprint_hash_type,
};

type Args = ArgValues<typeof keyArgs>;

const REPORTED = { add: "New", update: "Updated" };

const sourcedKeys = (args: Args, context: StateContext): AuthorizedKey[] =>
  keysFromSource(context, args.source, context.saltenv, args.options);

const namedKeys = (args: Args, context: StateContext): AuthorizedKey[] =>
  args.source ? sourcedKeys(args, context) : [keyFromText(args.name, args)];

const labelOf = (args: Args): string => (args.source ? args.name : keyFromText(args.name, args).key);

const fileOf = (args: Args): KeyFile => readAuthorized(existingUser({ name: args.user }), args.config);

const rewrite = (file: KeyFile, lines: readonly string[], changes: Dict): Plan =>
  reportAfter([saveStep(file, lines)], `The keys in ${file.path} would change.`, () =>
    done(`Changed the keys in ${file.path}.`, changes),
  );

const present = defineState({
  doc: "Let a key log in as a user. A link that the user made is followed only to a folder of that user's.",
  args: keyArgs,
  observe: (args, context) => ({ wanted: namedKeys(args, context), file: fileOf(args) }),
  plan(args, { wanted, file }) {
    const { lines, overall } = withKeys(file.lines, wanted);
    if (overall === "exists") return unchanged(`Already in ${file.path}.`);
    return rewrite(file, lines, new Map([[labelOf(args), REPORTED[overall]]]));
  },
});

const absent = defineState({
  doc: "Keep a key from logging in as a user, whatever its options and comment.",
  args: keyArgs,
  observe(args, context) {
    const user = findUser({ name: args.user });
    return { unwanted: namedKeys(args, context), file: user && readAuthorized(user, args.config) };
  },
  plan(args, { unwanted, file }) {
    if (!file) return unchanged(`There is no user ${args.user}.`);
    const lines = withoutKeys(file.lines, unwanted);
    if (lines.length === file.lines.length) return unchanged(`Not in ${file.path}.`);
    return rewrite(file, lines, new Map([[labelOf(args), "Removed"]]));
  },
});

const manage = defineState({
  doc: "Let these keys, and no others, log in as a user.",
  args: {
    ...keyArgs,
    name: arg.string("Only a label."),
    ssh_keys: arg.strings("The keys, each in base64 or as a whole line. Those in `source` are added to them."),
  },
  observe: (args, context) => ({ sourced: args.source ? sourcedKeys(args, context) : [], file: fileOf(args) }),
  plan(args, { sourced, file }) {
    const { lines, statuses } = withKeys(file.lines, [
      ...args.ssh_keys.map((text) => keyFromText(text, args)),
      ...sourced,
    ]);
    const strangers = keysIn(lines).filter(({ key }) => !statuses.has(key));
    const changes: Dict = new Map(strangers.map(({ key }) => [key, "Key removed"]));
    for (const [key, status] of statuses) if (status !== "exists") changes.set(key, REPORTED[status]);
    if (changes.size === 0) return unchanged(`${file.path} holds just these keys.`);
    return rewrite(file, withoutKeys(lines, strangers), changes);
  },
});

export default { states: { present, absent, manage } } satisfies Module;
