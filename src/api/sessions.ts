// Turns a password into a session.
import type { Identity } from "../store/records.ts";
import { decode } from "../value/codec.ts";
import { str } from "../value/repr.ts";
import { type Dict, numberOf } from "../value/value.ts";
import { Denied } from "../wire/local.ts";
import type { Call, Session } from "./call.ts";
import { authenticate } from "./login/index.ts";

/** For somebody who has proved who they are. */
export async function openSession(call: Call, identity: Identity): Promise<Session> {
  using _turn = await call.api.loginChecks.take(1, call.signal);
  using owner = call.api.ownerClient(call.address);
  const { result, body } = await owner.call("access.open", { ...identity, kind: "session" });
  return { ...result, identity, permissions: decode(body) };
}

/** Every refusal reads the same, so that it tells nothing of who has an account. */
export async function refuseLogin(call: Call, eauth: string, user: string, cause: string): Promise<never> {
  call.api.failedLogins.add(call.address);
  // It is recorded even if the client has gone.
  using _turn = await call.api.loginChecks.take(1, new AbortController().signal);
  using owner = call.api.ownerClient(call.address);
  await owner.call("audit.note", { what: "login", user: user.slice(0, 60), eauth: eauth.slice(0, 16), cause });
  throw new Denied("unauthenticated", "The login was refused.");
}

/** YAML types a password of digits as a number. What is neither that nor text counts as empty. */
export function credentialIn(fields: Dict, name: string): string {
  const value = fields.get(name) ?? "";
  return typeof value === "string" || numberOf(value) !== undefined ? str(value) : "";
}

/** `fields` holds `eauth`, `username` and `password`. */
export async function logIn(call: Call, fields: Dict): Promise<Session> {
  const { api, address, config, signal } = call;
  const eauth = credentialIn(fields, "eauth");
  const username = credentialIn(fields, "username");
  const password = credentialIn(fields, "password");
  const refuse = (cause: string) => refuseLogin(call, eauth, username, cause);
  api.failedLogins.check(address);
  if (!username || username.length > 255 || !password) return refuse("The name or the password is missing or unfit.");
  if (!config.external_auth?.has(eauth)) return refuse("external_auth does not have that way of logging in.");
  const { api_acl } = api.settings;
  const places = api_acl?.size ? (api_acl.get(username) ?? api_acl.get("*") ?? []) : ["*"];
  if (!places.includes("*") && !places.includes(address)) return refuse("api_acl does not have that address.");

  const identity = await authenticate(config, { eauth, username, password }, signal, api.log);
  // Guesses that were sent all at once learn no more than those sent in turn.
  api.failedLogins.check(address);
  if (!identity) return refuse("The name or the password is wrong, or the account is locked.");
  return openSession(call, identity).catch((error) => {
    if (error instanceof Denied) return refuse("external_auth grants that user nothing.");
    throw error;
  });
}
