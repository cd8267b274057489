// `saltbox token`: makes, lists and revokes join tokens and API tokens.
import { limits } from "../../config/limits.ts";
import { type MasterConfig, masterKeys } from "../../config/master.ts";
import { parseArguments } from "../../formats/arguments.ts";
import { idOf, Logins, shortId } from "../../master/access/logins.ts";
import { atDesk, noted } from "../../master/enrolment/key-desk.ts";
import { createToken, revokeToken } from "../../master/enrolment/token-book.ts";
import { type JoinTokenRecord, type Login, tokenState } from "../../store/records.ts";
import type { Store } from "../../store/store.ts";
import { arg } from "../../value/arg.ts";
import { decodeDict, encode } from "../../value/codec.ts";
import { type Dict, dict } from "../../value/value.ts";
import { defineCommand, type FlagValues, flag, flagGroup, UsageFailure } from "../flags.ts";
import { createPrinter } from "../output/index.ts";
import { loadConfig } from "../settings.ts";
import { configFlags, outputFlags } from "../shared-flags.ts";
import { printNotice } from "../stdio.ts";
import { durationArg } from "./run-flags.ts";

const HOUR_MS = 3_600_000;

const createFlags = flagGroup("For create", {
  expires: flag.value(
    "--expires, --ttl=TIME",
    durationArg(
      "How long it is valid; by default 1h, and an API token until it is revoked.",
      limits.tokenMsMax / (24 * HOUR_MS),
    ).optional(),
  ),
  uses: flag.value("--uses=N", arg.integer("How many hosts it admits; by default, one.", 1, limits.keysMax).optional()),
  id: flag.value("--id=GLOB", arg.string("Admit only ids that match. Several globs have commas between.").optional()),
  label: flag.values("--label=NAME=VALUE", arg.string("Give each admitted minion this label. May be repeated.")),
});

const apiFlags = flagGroup("For an API token", {
  api: flag.switch("--api", "Make a token for the HTTP API, with the rights of a user of `external_auth`."),
  user: flag.value("--user=NAME", arg.string("Whose rights it has.").optional()),
  eauth: flag.value("--eauth=WAY", arg.string("The user's key in `external_auth`, if that has several.").optional()),
  note: flag.value("--note=TEXT", arg.string("What it is for, as `list` will show.").optional()),
});

export default defineCommand({
  summary: "Make, list and revoke join tokens and API tokens.",
  usage: "create | list | revoke ID...",
  details:
    "A join token lets a host enrol with no operator at hand, and tells that host which master to trust. An API " +
    "token lets a program use the HTTP API without a password. `create` " +
    "prints a token on stdout, once; it cannot be shown again. Revoking a token leaves the keys that it has admitted. " +
    "It works whether or not the master is running.",
  flags: { ...createFlags, ...apiFlags, ...outputFlags, ...configFlags },
  examples: [
    ["create", "Make a token for one host, valid for an hour."],
    ["create --uses 20 --expires 1d --id 'web*' --label role=web", "Make one for twenty web hosts, and label them."],
    ["create --api --user jenkins --eauth file --note deploys", "Make an API token with that user's rights."],
    ["list", "Show each token's id, state and uses, and who is logged in."],
    ["revoke 3f9c0a7be1d24c55", "End a token early."],
  ],
  run(invocation) {
    const { flags } = invocation;
    const [action, ...ids] = invocation.words;
    if (action !== "create" && action !== "list" && action !== "revoke")
      throw new UsageFailure("Name an action: create, list or revoke.");
    if (action === "revoke" ? ids.length === 0 : ids.length > 0)
      throw new UsageFailure(action === "revoke" ? "Give the id of a token." : `'${action}' takes only flags.`);
    const isForJoin = (flags.uses ?? flags.id ?? flags.label[0]) !== undefined;
    const isForApi = (flags.user ?? flags.eauth ?? flags.note) !== undefined;
    if (action !== "create" && (isForJoin || isForApi || flags.api || flags.expires !== undefined))
      throw new UsageFailure("--expires, --uses, --id and --label are for 'create', as are --api and its flags.");
    if (flags.api ? isForJoin : isForApi)
      throw new UsageFailure("--user, --eauth and --note go with --api; --uses, --id and --label do not.");
    const { config } = loadConfig("master", masterKeys, invocation);
    if (flags.api) return createForApi(config, flags);
    return action === "create" ? create(config, flags) : action === "list" ? list(config) : revoke(config, ids);
  },
});

async function create(
  config: MasterConfig,
  flags: FlagValues<typeof createFlags & typeof outputFlags>,
): Promise<number> {
  const { positional, keywords } = parseArguments(flags.label);
  if (positional.length > 0) throw new UsageFailure("A label is NAME=VALUE, such as role=db.");
  if (flags.id === "") throw new UsageFailure("'--id' is empty, so the token would admit nobody.");
  const params = { lifeMs: flags.expires ?? HOUR_MS, usesMax: flags.uses ?? 1, pattern: flags.id ?? "*" };
  const body = encode(keywords);
  const printer = createPrinter(config);
  const { token, text } = await atDesk(
    config,
    async (master) => (await master.call("tokens.create", params, { body })).result,
    async (store) => noted(config, "tokens.create", params, await createToken(store, config.pki_dir, params, body)),
  );
  // An outputter in the master's file is meant for returns, and must not break `$(saltbox token create)`.
  if (flags.out) printer.print(new Map([...dict({ token: text, id: token.id }), ...summary(token)]));
  else printer.printText(text);
  const hosts = token.usesMax === 1 ? "one host" : `${token.usesMax} hosts`;
  printNotice(`The token ${token.id} admits ${hosts} until ${timeText(token.expiresAt)}. On the host, run:`);
  printNotice("  saltbox install minion --master HOST --token TOKEN");
  return 0;
}

const loginsIn = (store: Store): Logins => new Logins(store, { wallMs: Date.now });

async function createForApi(
  config: MasterConfig,
  flags: FlagValues<typeof createFlags & typeof apiFlags & typeof outputFlags>,
): Promise<number> {
  const ways = [...(config.external_auth?.keys() ?? [])];
  const { user, eauth = ways.length === 1 ? ways[0] : undefined, note } = flags;
  if (!user) throw new UsageFailure("Give --user: an API token has a user's rights.");
  if (eauth === undefined || !ways.includes(eauth))
    throw new UsageFailure(
      `Give --eauth a key of the master's 'external_auth', which has ${ways.join(", ") || "none"}.`,
    );
  const params = { eauth, user, groups: [], kind: "api", lifeMs: flags.expires, note } as const;
  const printer = createPrinter(config);
  const { token, login } = await atDesk(
    config,
    async (master) => (await master.call("access.open", params)).result,
    async (store) => {
      const {
        openLogin,
      }: typeof import("../../master/operations/access.ts") = require("../../master/operations/access.ts");
      return noted(config, "access.open", params, (await openLogin(config, loginsIn(store), params)).result);
    },
  );
  if (flags.out) printer.print(new Map([...dict({ token, id: shortId(login) }), ...loginSummary(login)]));
  else printer.printText(token);
  const end = login.expiresAt === undefined ? "it is revoked" : timeText(login.expiresAt);
  printNotice(`The token ${shortId(login)} has the rights of ${user} until ${end}. Send it as X-Auth-Token.`);
  return 0;
}

async function list(config: MasterConfig): Promise<number> {
  const [tokens, logins] = await atDesk<[readonly JoinTokenRecord[], readonly Login[]]>(
    config,
    async (master) => [
      (await master.call("tokens.list", undefined)).result,
      (await master.call("access.list", undefined)).result,
    ],
    async (store) => [await store.joinTokens(), await loginsIn(store).list()],
  );
  const all: Dict = new Map(tokens.map((token) => [token.id, summary(token)]));
  for (const login of logins) all.set(shortId(login), loginSummary(login));
  if (all.size === 0) printNotice("There are no tokens.");
  if (all.size > 0 || config.output !== undefined) createPrinter(config).print(all);
  return 0;
}

/** The kinds of token, and their ids, differ in length. */
function tokenNamed(word: string): { readonly id: string; readonly isJoin: boolean } {
  const joinId = /^(?:sbj1\.)?([0-9a-f]{16})(?:\.|$)/.exec(word)?.[1];
  if (joinId !== undefined) return { id: joinId, isJoin: true };
  if (/^[0-9a-f]{12}$/.test(word)) return { id: word, isJoin: false };
  if (/^[0-9a-f]{40}$/.test(word)) return { id: idOf(word).slice(0, 12), isJoin: false };
  throw new UsageFailure("Give a token, or its id: the 16 digits that 'list' shows, or 12 for the API.");
}

async function revoke(config: MasterConfig, words: readonly string[]): Promise<number> {
  for (const { id, isJoin } of words.map(tokenNamed)) {
    await atDesk<unknown>(
      config,
      (master) => master.call(isJoin ? "tokens.revoke" : "access.revoke", { id }),
      async (store) => {
        if (!isJoin) return noted(config, "access.revoke", { id }, await loginsIn(store).revoke(id));
        await revokeToken(store, id);
        return noted(config, "tokens.revoke", { id }, undefined);
      },
    );
    printNotice(`The token ${id} is revoked.`);
  }
  return 0;
}

const timeText = (ms: number): string => new Date(ms).toISOString().replace(/\.\d+/, "");

const loginSummary = ({ kind, user, eauth, note, createdAt, expiresAt }: Login): Dict =>
  dict({
    kind,
    state: "valid",
    created: timeText(createdAt),
    expires: expiresAt === undefined ? null : timeText(expiresAt),
    user,
    eauth,
    note,
  });

const summary = (token: JoinTokenRecord): Dict =>
  dict({
    kind: "join",
    state: tokenState(token, Date.now()),
    created: timeText(token.createdAt),
    expires: timeText(token.expiresAt),
    uses: token.uses,
    uses_max: token.usesMax,
    ids: token.pattern,
    labels: decodeDict(token.labels),
  });
