// What keeps other sites from using a visitor's browser against the API.
import { isIP } from "node:net";
import type { Api } from "./api.ts";

/** Another port of the same host is another site here, though a browser would send it our cookie. */
export function isCrossSite({ headers }: Request): boolean {
  const site = headers.get("Sec-Fetch-Site");
  if (site !== null) return site !== "same-origin" && site !== "none";
  const origin = headers.get("Origin");
  return origin !== null && URL.parse(origin)?.host !== headers.get("Host");
}

export const cookieToken = (request: Request): string | undefined =>
  isCrossSite(request) ? undefined : /(?:^|;\s*)session_id=(\w+)/.exec(request.headers.get("Cookie") ?? "")?.[1];

export const sessionCookie = ({ isSecure }: Api, token: string, lifeMs: number): string =>
  `session_id=${token}; Path=/; Max-Age=${Math.ceil(lifeMs / 1000)}; HttpOnly; SameSite=Strict${isSecure ? "; Secure" : ""}`;

/** Whether no outsider's DNS can point this name at loopback. */
export const isLocalName = (hostname: string): boolean =>
  isIP(hostname.replace(/^\[|\]$/g, "")) !== 0 || /(?:^|\.)localhost$/.test(hostname);

/** An answer has these unless its route sets them. */
export const SAFE_HEADERS = Object.entries({
  "Cache-Control": "no-store",
  "Content-Security-Policy": "default-src 'none'; frame-ancestors 'none'",
  "Referrer-Policy": "same-origin",
  "X-Content-Type-Options": "nosniff",
});

export const wantsHtml = (request: Request): boolean => /\btext\/html\b/.test(request.headers.get("Accept") ?? "");
