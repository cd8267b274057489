// Establishes who is asking. Nothing else makes a Principal.
import type { Rights } from "../../config/access.ts";
import type { MasterConfig } from "../../config/master.ts";
import { findAccount, groupName } from "../../host/accounts.ts";
import { addon } from "../../host/native/load.ts";
import { type Identity, LOCAL_USER, type Login, OWNER } from "../../store/records.ts";
import { type Credential, Denied, isOwnerUid } from "../../wire/local.ts";
import type { Core } from "../core.ts";
import type { Caller } from "./caller.ts";

export interface Principal {
  /** Undefined for root and the master's own user, who may do anything. */
  readonly caller?: Caller;
  readonly login?: Login | undefined;
  /** Where an API request came from. */
  readonly address?: string | undefined;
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

function localIdentity(uid: number): Identity {
  const account = findAccount(String(uid));
  if (account?.uid !== uid) throw new Denied("unauthenticated", `The user ${uid} has no account on the master's host.`);
  const groups = addon().groupsOf(account.name, account.gid);
  return { eauth: LOCAL_USER, user: account.name, groups: groups.map((gid) => String(groupName(gid))) };
}

export async function identify(core: Core, uid: number, given: Credential = {}): Promise<Principal> {
  const { logins, board, store, targeting } = core;
  const isOwner = isOwnerUid(uid);
  // All but a token is the word of the master's own processes.
  const { token, job, isInRunner, address }: Credential = isOwner ? given : { token: given.token };
  const login = token === undefined ? undefined : await logins.find(token);
  let identity: Identity | undefined = login && { eauth: login.eauth, user: login.user, groups: login.groups };
  if (!login && job !== undefined) {
    const record = board.jobs.get(job)?.job ?? (await store.job(job))?.job;
    if (!record) throw new Denied("unauthenticated", `There is no job ${job} to act for.`);
    identity = record.caller;
  }
  if (!identity && isOwner) return { address };
  identity ??= localIdentity(uid);
  const rights = rightsOf(core.config, identity);
  if (!rights) {
    const setting = identity.eauth === LOCAL_USER ? "publisher_acl" : "external_auth";
    throw new Denied("unauthenticated", `The master's setting '${setting}' grants ${identity.user} nothing.`);
  }
  const { Caller }: typeof import("./caller.ts") = require("./caller.ts");
  return {
    caller: new Caller(identity, rights, login ? isInRunner === true : job !== undefined, targeting),
    login,
    address,
  };
}
