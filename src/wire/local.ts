// The protocol of a daemon's local socket: requests, each with any number of items and then one reply.
import { join } from "node:path";
import { Failure } from "../value/failure.ts";

export const LOCAL_VERSION = 1;

export const socketPath = (role: "master" | "minion", sockDir: string): string => join(sockDir, `${role}.sock`);

/** On whose behalf a request is made. Without one, it is that of the connecting process's user. */
export interface Credential {
  /** Of a login, or an API token. */
  readonly token?: string | undefined;
  /** The master's job that asks. It has the rights of whoever started it. */
  readonly job?: string | undefined;
  /** With a token: the request is made by a runner that `runners.check` has allowed. */
  readonly isInRunner?: boolean | undefined;
  /** Where an API request came from. */
  readonly address?: string | undefined;
}

export const isOwnerUid = (uid: number): boolean => uid === 0 || uid === process.geteuid?.();

export interface LocalRequest {
  readonly version: number;
  readonly id: number;
  readonly operation: string;
  readonly params?: unknown;
  readonly credential?: Credential | undefined;
}

export type LocalAnswer =
  | { readonly type: "item"; readonly id: number; readonly item: unknown }
  | { readonly type: "reply"; readonly id: number; readonly result?: unknown }
  | LocalFailure;

interface LocalFailure {
  readonly type: "failure";
  readonly id: number;
  readonly message: string;
  readonly mayRetry: boolean;
  readonly denial?: Denied["kind"] | undefined;
}

/** The master does not know who asks, or does not let them. */
export class Denied extends Failure {
  override name = "Denied";

  constructor(
    readonly kind: "unauthenticated" | "forbidden",
    message: string,
  ) {
    super(message);
  }
}

export function failureOf({ message, mayRetry, denial }: LocalFailure): Failure {
  if (denial) return new Denied(denial, message);
  return mayRetry ? new Unavailable(message) : new Failure(message);
}

/** The daemon, or the master behind it, cannot take the request just now. */
export class Unavailable extends Failure {
  override name = "Unavailable";
}

export function connectFailure(role: "master" | "minion", path: string, code: string | undefined): Failure {
  if (code === "EACCES" || code === "EPERM") {
    return new Failure(`This user may not use the ${role}'s socket ${path}. Run as the user that runs the ${role}.`);
  }
  return new Unavailable(
    `No ${role} is running at ${path}. Start one with 'saltbox ${role}', or give -c the folder of its configuration.`,
  );
}
