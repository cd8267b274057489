// /login and /logout.
import { limits } from "../../config/limits.ts";
import { asDict, dict, Float, itemsOf } from "../../value/value.ts";
import { sessionCookie } from "../browsers.ts";
import type { Call } from "../call.ts";
import { logIn } from "../sessions.ts";

export async function login(call: Call): Promise<Response> {
  const data = await call.data(limits.apiLoginBytesMax);
  const { token, login, permissions } = await logIn(call, asDict(itemsOf(data)?.[0] ?? data));
  const { user, eauth, createdAt, expiresAt = createdAt } = login;
  const times = { expire: new Float(expiresAt / 1000), start: new Float(createdAt / 1000) };
  const headers = { "X-Auth-Token": token, "Set-Cookie": sessionCookie(call.api, token, expiresAt - createdAt) };
  return call.answer(dict({ return: [dict({ token, ...times, user, eauth, perms: permissions })] }), { headers });
}

export async function logout(call: Call): Promise<Response> {
  await call.master.call("access.close", undefined);
  const headers = { "Set-Cookie": sessionCookie(call.api, "", 0) };
  return call.answer(dict({ return: "Your token has been cleared" }), { headers });
}
