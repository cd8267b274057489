// Hands git a password through the environment, so that it is in no argument list and in no repository's settings.
import { unescape as decode } from "node:querystring";
import type { Environment } from "../../host/environment.ts";
import { Failure } from "../../value/failure.ts";

export interface Login {
  readonly https_user?: string | undefined;
  readonly https_pass?: string | undefined;
}

const EMBEDDED = /(?<=^https?:\/\/)([^/:]*):([^/]*)@/;
const HELPER = `!f() { printf 'username=%s\\npassword=%s\\n' "$SALTBOX_GIT_USER" "$SALTBOX_GIT_PASSWORD"; }; f`;

export const withoutPassword = (address: string): string => address.replace(EMBEDDED, "");

function loginFor(address: string, { https_user, https_pass }: Login): string[] | undefined {
  if (https_user === undefined && https_pass === undefined)
    return EMBEDDED.exec(address)
      ?.slice(1)
      .map((part) => decode(part));
  if (!address.startsWith("https://")) throw new Failure("https_user and https_pass need an https:// address.");
  if (https_user === undefined) throw new Failure("https_pass needs https_user.");
  return [https_user, https_pass ?? ""];
}

/** The login goes to this one server, never to that of a submodule or a redirection, and no other helper stores it. */
export function credentialSetting(address: string, given: Login): { options: string[]; env: Environment } {
  const login = loginFor(address, given);
  if (!login) return { options: [], env: {} };
  if (/\p{Cc}/u.test(login.join(""))) throw new Failure("A user name or password cannot hold a control character.");
  const server = /^https?:\/\/[^/]*/.exec(address)?.[0].replace(/(?<=\/\/).*@/, "");
  return {
    options: ["-c", `credential.${server}.helper=`, "-c", `credential.${server}.helper=${HELPER}`],
    env: { SALTBOX_GIT_USER: login[0], SALTBOX_GIT_PASSWORD: login[1] },
  };
}
