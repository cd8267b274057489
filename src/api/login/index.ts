// Checks a password in one of the ways that `external_auth` names.
import { timingSafeEqual } from "node:crypto";
import type { MasterConfig } from "../../config/master.ts";
import type { Identity } from "../../store/records.ts";

export interface Attempt {
  readonly eauth: string;
  readonly username: string;
  readonly password: string;
}

const digest = (text: string) => new Bun.CryptoHasher("sha256").update(text).digest();

/** Undefined for a login that is refused, whatever the reason. */
export async function authenticate(
  config: MasterConfig,
  { eauth, username, password }: Attempt,
  _signal: AbortSignal,
): Promise<Identity | undefined> {
  const { external_auth, sharedsecret } = config;
  if (eauth !== "sharedsecret" || !external_auth?.has(eauth) || !sharedsecret) return undefined;
  return timingSafeEqual(digest(password), digest(sharedsecret)) ? { eauth, user: username, groups: [] } : undefined;
}
