// Establishes who is asking. Nothing else makes a Principal.
import type { Rights } from "../../config/access.ts";
import { limits } from "../../config/limits.ts";
import type { MasterConfig } from "../../config/master.ts";
import { groupName } from "../../host/accounts.ts";
import { addon } from "../../host/native/load.ts";
import { type Identity, LOCAL_USER, type Login, OWNER } from "../../store/records.ts";
import { type Credential, Denied, isOwnerUid } from "../../wire/local.ts";
import type { Actor } from "../audit/log.ts";
import type { Core } from "../core.ts";
import type { Caller } from "./caller.ts";
import { shortId } from "./logins.ts";

export interface Principal {
  /** Undefined for root and the master's own user, who may do anything. */
  readonly caller?: Caller;
  readonly login?: Login | undefined;
  /** For the audit log. */
  readonly actor: Actor;
}

export function rightsOf(config: MasterConfig, identity: Identity): Rights | undefined {
  const { eauth } = identity;
  if (eauth === OWNER) {
    const { readRights }: typeof import("../../config/access.ts") = require("../../config/access.ts");
    return readRights([".*", "@runner", "@wheel", "@jobs"]);
  }
  const list = eauth === LOCAL_USER ? config.publisher_acl : config.external_auth?.get(eauth);
  return list?.rightsOf(identity, config.permissive_acl);
}

const accounts = new Map<string | number, { readonly until: number; readonly found?: Omit<Identity, "eauth"> }>();

/** A look-up may go to a directory server, so it is not made for every request. */
function accountOf(nameOrUid: string | number): Omit<Identity, "eauth"> | undefined {
  const now = performance.now();
  const known = accounts.get(nameOrUid);
  if (known && now < known.until) return known.found;
  for (const [key, { until }] of accounts) if (now >= until) accounts.delete(key);
  const account = addon().findAccount(nameOrUid);
  const gids = account ? addon().groupsOf(account.name, account.gid) : [];
  const found = account && { user: account.name, groups: gids.map((gid) => String(groupName(gid))) };
  accounts.set(nameOrUid, { until: now + limits.accountCacheMs, found });
  return found;
}

/** An API token may last for years, so that of a system account has the groups that the account has now. */
export function holderOf({ eauth, user, groups, kind }: Identity & Pick<Login, "kind">): Identity {
  return { eauth, user, groups: kind === "api" && eauth === "pam" ? (accountOf(user)?.groups ?? []) : groups };
}

/** All but a token is the word of the master's own processes. */
const believed = (uid: number, given: Credential = {}): Credential =>
  isOwnerUid(uid) ? given : { token: given.token };

/** As much as is known of somebody who may yet be refused. */
export function actorOf(uid: number, given: Credential | undefined): Actor {
  const { token, job, address } = believed(uid, given);
  if (address !== undefined) return { via: "api", address };
  if (token === undefined && job !== undefined) return { via: "job", parent: job };
  return { via: "socket", uid, user: token === undefined && !isOwnerUid(uid) ? accountOf(uid)?.user : undefined };
}

export async function identify(core: Core, uid: number, given: Credential | undefined): Promise<Principal> {
  const { logins, board, store } = core;
  const { token, job, isInRunner } = believed(uid, given);
  const actor = actorOf(uid, given);
  const login = token === undefined ? undefined : await logins.find(token);
  let identity = login && holderOf(login);
  if (!login && job !== undefined) {
    const record = board.jobs.get(job)?.job ?? (await store.job(job))?.job;
    if (!record) throw new Denied("unauthenticated", `There is no job ${job} to act for.`);
    if (!record.caller) return { actor: { ...actor, user: record.user } };
    identity = record.caller;
  }
  if (!identity && isOwnerUid(uid)) return { actor };
  identity ??= localIdentity(uid);
  const { eauth, user } = identity;
  const rights = rightsOf(core.config, identity);
  if (!rights) {
    const setting = eauth === LOCAL_USER ? "publisher_acl" : "external_auth";
    throw new Denied("unauthenticated", `The master's setting '${setting}' grants ${user} nothing.`);
  }
  const { Caller }: typeof import("./caller.ts") = require("./caller.ts");
  return {
    caller: new Caller(identity, rights, login ? isInRunner === true : job !== undefined, core),
    login,
    actor: { ...actor, user, eauth, token: login && shortId(login) },
  };
}

function localIdentity(uid: number): Identity {
  const account = accountOf(uid);
  if (account) return { eauth: LOCAL_USER, ...account };
  throw new Denied("unauthenticated", `The user ${uid} has no account on the master's host.`);
}
