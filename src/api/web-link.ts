// The one-time link of `--web`. Fetching it spends nothing: its page posts the secret, which follows the `#`.
import { timingSafeEqual } from "node:crypto";
import { limits } from "../config/limits.ts";
import { isLoopback } from "../config/rest.ts";
import { OWNER } from "../store/records.ts";
import { ENTRY_PATH } from "../wire/api-process.ts";
import { operatorName } from "../wire/follow-job.ts";
import { sessionCookie } from "./browsers.ts";
import type { Call } from "./call.ts";
import type { Route } from "./route.ts";
import { openSession, refuseLogin } from "./sessions.ts";

const SCRIPT = `
async function enter() {
  const body = location.hash.slice(1);
  history.replaceState(null, "", location.pathname);
  const answer = await fetch(location.pathname, { method: "POST", body });
  if (answer.ok) location.replace("./");
  else document.querySelector("p").textContent =
    "This link has been used or has expired. Send the master SIGHUP, and it prints another.";
}
if (document.prerendering) document.addEventListener("prerenderingchange", enter);
else enter();
addEventListener("hashchange", enter);
`;

const PAGE = `<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="color-scheme" content="light dark"><title>saltbox</title>
<p role="status">Logging in…</p><script>${SCRIPT}</script></html>
`;

function page(): Response {
  const hash = new Bun.CryptoHasher("sha256").update(SCRIPT).digest("base64");
  const policy = `default-src 'none'; script-src 'sha256-${hash}'; connect-src 'self'; frame-ancestors 'none'`;
  return new Response(PAGE, {
    headers: { "Content-Type": "text/html; charset=utf-8", "Content-Security-Policy": policy },
  });
}

async function enter(call: Call): Promise<Response> {
  const { api, address } = call;
  const given = await call.bytes(limits.apiLoginBytesMax);
  const { link } = api;
  const isRight = link?.secret.length === given.length && timingSafeEqual(given, Buffer.from(link.secret));
  if (!isRight || link.expiresAt < Date.now() || !isLoopback(address)) {
    api.failedLogins.check(address);
    return refuseLogin(call, OWNER, operatorName(), "The one-time link is wrong, used or expired.");
  }
  api.link = undefined;
  api.onLinkSpent(link.secret);
  const { token } = await openSession(call, { eauth: OWNER, user: operatorName(), groups: [] });
  const cookie = sessionCookie(api, token, call.config.token_expire * 1000);
  return new Response(null, { status: 204, headers: { "Set-Cookie": cookie } });
}

export const routes: readonly Route[] = [
  { method: "GET", path: ENTRY_PATH, isPublic: true, handle: page },
  { method: "POST", path: ENTRY_PATH, isPublic: true, handle: enter },
];
