// The audit entries of the operations that decide something. Those of jobs are written where a job is made.
import type { KeyRecord, Login } from "../../store/records.ts";
import { fingerprint } from "../../wire/link-keys.ts";
import type { Operation, Params, Results } from "../../wire/operations.ts";
import { shortId } from "../access/logins.ts";
import type { Details } from "./log.ts";

type Entry = readonly [event: string, details: Details];

export const keyDetails = (action: string, { id, publicKey }: Omit<KeyRecord, "state">): Details => ({
  action,
  minion: id,
  fingerprint: fingerprint(publicKey),
});

const holderOf = (login: Login): Details => ({ id: shortId(login), for_user: login.user, for_eauth: login.eauth });

const ENTRIES: { readonly [Name in Operation]?: (params: Params<Name>, result: Results[Name]) => Entry[] } = {
  "keys.change": ({ action }, changed) => changed.map((key) => ["key", keyDetails(action, key)]),
  "moves.pair": (key) => [["key", keyDetails("pair", key)]],
  "moves.unpair": ({ id }, publicKey) => (publicKey ? [["key", keyDetails("unpair", { id, publicKey })]] : []),
  "tokens.create": ({ pattern }, { token }) => [["join_token", { action: "create", id: token.id, ids: pattern }]],
  "tokens.revoke": ({ id }) => [["join_token", { action: "revoke", id }]],
  "access.open": ({ kind, user, eauth }, { login }) => [
    kind === "api"
      ? ["token", { action: "create", ...holderOf(login) }]
      : ["login", { user, eauth, token: shortId(login) }],
  ],
  "access.close": () => [["logout", {}]],
  "access.revoke": (_, login) => [["token", { action: "revoke", ...holderOf(login) }]],
  "runners.check": ({ fun }) => [["runner", { fun }]],
  "jobs.cancel": ({ jid }) => [["cancel", { jid }]],
  "labels.set": ({ id }) => [["labels", { minion: id }]],
};

export function entriesFor<Name extends Operation>(name: Name, params: Params<Name>, result: Results[Name]): Entry[] {
  return ENTRIES[name]?.(params, result) ?? [];
}

/** What a refused request was for. Its parameters may not have been checked. */
export function askedFor(params: unknown): Details {
  const { fun, target, targetType, jid, user, eauth, kind } = Object(params);
  const text = (value: unknown) => (typeof value === "string" ? value : undefined);
  const listed = Array.isArray(target) ? target.flatMap((id) => text(id) ?? []).join(",") : undefined;
  return {
    fun: text(fun),
    target: text(target) ?? listed,
    target_type: text(targetType),
    jid: text(jid),
    for_user: kind === undefined ? undefined : text(user),
    for_eauth: text(eauth),
  };
}
