// Checks a password in one of the ways that `external_auth` names.
import { limits } from "../../config/limits.ts";
import { faultText, readWay, type Way } from "../../config/logins.ts";
import type { MasterConfig } from "../../config/master.ts";
import { isSameSecret } from "../../formats/password-hashes.ts";
import { Logger } from "../../host/log.ts";
import type { Identity } from "../../store/records.ts";
import { Failure } from "../../value/failure.ts";
import { HttpFailure } from "../route.ts";
import { checkAside } from "./aside.ts";
import { isInFile } from "./file.ts";

export interface Attempt {
  readonly eauth: string;
  readonly username: string;
  readonly password: string;
}

/** Undefined for a login that is refused, whatever the reason. A fault of the settings is for the log alone. */
export async function authenticate(
  config: MasterConfig,
  attempt: Attempt,
  signal: AbortSignal,
  log = new Logger(config.log_level ?? "info", config.log_format),
): Promise<Identity | undefined> {
  const { eauth, username } = attempt;
  if (!config.external_auth?.has(eauth) || !isFit(attempt)) return undefined;
  try {
    const groups = await groupsFor(readWay(config, eauth), attempt, signal, log);
    return groups && { eauth, user: username, groups };
  } catch (error) {
    if (!(error instanceof Failure) || signal.aborted) throw error;
    log.error(faultText(eauth, error));
    if (error instanceof HttpFailure) throw error;
    return undefined;
  }
}

/** C would end a string at a NUL, and UTF-8 makes all broken surrogates one character. */
const isFit = ({ username, password }: Attempt): boolean =>
  /^[^\p{Cc}\p{Cs}]{1,255}$/u.test(username) &&
  /^[^\0\p{Cs}]+$/u.test(password) &&
  Buffer.byteLength(password) <= limits.passwordBytesMax;

/** Undefined for a wrong password. */
async function groupsFor(way: Way, { username, password }: Attempt, signal: AbortSignal, log: Logger) {
  if (way.name === "sharedsecret") return isSameSecret(way.secret, password) ? [] : undefined;
  if (way.name === "file") return (await isInFile(way, username, password, signal, log)) ? [] : undefined;
  const answer = await checkAside("pam", { service: way.service, user: username, password }, signal);
  if ("groups" in answer) return [...answer.groups];
  log.info(`PAM refused ${answer.refusal}.`, { service: way.service });
  return undefined;
}
