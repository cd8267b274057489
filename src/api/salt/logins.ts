// /login, /logout and /token.
import { limits } from "../../config/limits.ts";
import type { Login } from "../../store/records.ts";
import { Failure } from "../../value/failure.ts";
import { repr } from "../../value/repr.ts";
import { dict, Float, itemsOf, type Value } from "../../value/value.ts";
import { sessionCookie } from "../browsers.ts";
import type { Call } from "../call.ts";
import { logIn } from "../sessions.ts";
import { commandsIn } from "./lowstate.ts";

const timesOf = ({ createdAt, expiresAt = createdAt }: Login) => ({
  expire: new Float(expiresAt / 1000),
  start: new Float(createdAt / 1000),
});

/** As in Salt: once each, and sorted, which puts the plain names first. */
const listed = (permissions: Value): Value[] =>
  [...new Map(itemsOf(permissions)?.map((entry) => [repr(entry), entry]))]
    .sort(([a], [b]) => (a < b ? -1 : 1))
    .map(([, entry]) => entry);

export const loginPrompt = (call: Call): Response =>
  call.answer(dict({ status: null, return: "Please log in" }), { headers: { "WWW-Authenticate": "Session" } });

export async function login(call: Call): Promise<Response> {
  const [fields = dict()] = commandsIn(await call.data(limits.apiLoginBytesMax));
  const { token, login, permissions } = await logIn(call, fields);
  const { user, eauth, createdAt, expiresAt = createdAt } = login;
  const headers = { "X-Auth-Token": token, "Set-Cookie": sessionCookie(call.api, token, expiresAt - createdAt) };
  const session = dict({ token, ...timesOf(login), user, eauth, perms: listed(permissions) });
  return call.answer(dict({ return: [session] }), { headers });
}

export async function logout(call: Call): Promise<Response> {
  await call.master.call("access.close", undefined);
  const headers = { "Set-Cookie": sessionCookie(call.api, "", 0) };
  return call.answer(dict({ return: "Your token has been cleared" }), { headers });
}

export async function makeTokens(call: Call): Promise<Response> {
  const tokens: Value[] = [];
  for (const fields of commandsIn(await call.data(limits.apiLoginBytesMax))) {
    if (!["username", "password", "eauth"].every((key) => fields.has(key)))
      throw new Failure("Give 'username', 'password' and 'eauth'.");
    const { token, login } = await logIn(call, fields);
    tokens.push(dict({ ...timesOf(login), name: login.user, eauth: login.eauth, token }));
  }
  return call.answer(tokens);
}
