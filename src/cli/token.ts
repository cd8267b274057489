// `saltbox token`: makes, lists and revokes join tokens.
import { limits } from "../config/limits.ts";
import { type MasterConfig, masterKeys } from "../config/master.ts";
import { parseArguments } from "../formats/arguments.ts";
import { atDesk } from "../master/key-desk.ts";
import { createToken, revokeToken } from "../master/tokens/book.ts";
import { type JoinTokenRecord, tokenState } from "../store/records.ts";
import { arg } from "../value/arg.ts";
import { decodeDict, encode } from "../value/codec.ts";
import { type Dict, dict } from "../value/value.ts";
import { defineCommand, type FlagValues, flag, flagGroup, UsageFailure } from "./flags.ts";
import { createPrinter } from "./output/index.ts";
import { durationArg } from "./run-flags.ts";
import { loadConfig } from "./settings.ts";
import { configFlags, outputFlags } from "./shared-flags.ts";
import { printNotice } from "./stdio.ts";

const HOUR_MS = 3_600_000;

const createFlags = flagGroup("For create", {
  expires: flag.value(
    "--expires, --ttl=TIME",
    durationArg("How long the token is valid; by default, 1h.", limits.tokenMsMax / (24 * HOUR_MS)).optional(),
  ),
  uses: flag.value("--uses=N", arg.integer("How many hosts it admits; by default, one.", 1, limits.keysMax).optional()),
  id: flag.value("--id=GLOB", arg.string("Admit only ids that match. Several globs have commas between.").optional()),
  label: flag.values("--label=NAME=VALUE", arg.string("Give each admitted minion this label. May be repeated.")),
});

export default defineCommand({
  summary: "Make, list and revoke join tokens.",
  usage: "create | list | revoke ID...",
  details:
    "A join token lets a host enrol with no operator at hand, and tells that host which master to trust. `create` " +
    "prints it on stdout, once; it cannot be shown again. Revoking a token leaves the keys that it has admitted. " +
    "It works whether or not the master is running.",
  flags: { ...createFlags, ...outputFlags, ...configFlags },
  examples: [
    ["create", "Make a token for one host, valid for an hour."],
    ["create --uses 20 --expires 1d --id 'web*' --label role=web", "Make one for twenty web hosts, and label them."],
    ["list", "Show each token's id, state and uses."],
    ["revoke 3f9c0a7be1d24c55", "End a token early."],
  ],
  run(invocation) {
    const { flags } = invocation;
    const [action, ...ids] = invocation.words;
    if (action !== "create" && action !== "list" && action !== "revoke")
      throw new UsageFailure("Name an action: create, list or revoke.");
    if (action === "revoke" ? ids.length === 0 : ids.length > 0)
      throw new UsageFailure(action === "revoke" ? "Give the id of a token." : `'${action}' takes only flags.`);
    if (action !== "create" && (flags.expires ?? flags.uses ?? flags.id ?? flags.label[0]) !== undefined)
      throw new UsageFailure("--expires, --uses, --id and --label are for 'create'.");
    const { config } = loadConfig("master", masterKeys, invocation);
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
    (store) => createToken(store, config.pki_dir, params, body),
  );
  // An outputter in the master's file is meant for returns, and must not break `$(saltbox token create)`.
  if (flags.out) printer.print(new Map([...dict({ token: text, id: token.id }), ...summary(token)]));
  else printer.printText(text);
  const hosts = token.usesMax === 1 ? "one host" : `${token.usesMax} hosts`;
  printNotice(`The token ${token.id} admits ${hosts} until ${timeText(token.expiresAt)}. On the host, run:`);
  printNotice("  saltbox install minion --master HOST --token TOKEN");
  return 0;
}

async function list(config: MasterConfig): Promise<number> {
  const tokens = await atDesk(
    config,
    async (master) => (await master.call("tokens.list", undefined)).result,
    (store) => store.joinTokens(),
  );
  if (tokens.length === 0) printNotice("There are no tokens.");
  if (tokens.length > 0 || config.output !== undefined)
    createPrinter(config).print(new Map(tokens.map((token) => [token.id, summary(token)])));
  return 0;
}

async function revoke(config: MasterConfig, words: readonly string[]): Promise<number> {
  const ids = words.map((word) => {
    const id = /^(?:sbj1\.)?([0-9a-f]{16})(?:\.|$)/.exec(word)?.[1];
    if (id === undefined) throw new UsageFailure("Give a token, or its id: the 16 digits that 'list' shows.");
    return id;
  });
  for (const id of ids) {
    await atDesk(
      config,
      async (master) => (await master.call("tokens.revoke", { id })).result,
      (store) => revokeToken(store, id),
    );
    printNotice(`The token ${id} is revoked.`);
  }
  return 0;
}

const timeText = (ms: number): string => new Date(ms).toISOString().replace(/\.\d+/, "");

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
