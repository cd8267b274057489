// The protocol of a daemon's local socket: requests, each with any number of items and then one reply.
import { lstatSync, statSync } from "node:fs";
import { join, resolve } from "node:path";
import { explain, Failure } from "../value/failure.ts";

export const LOCAL_VERSION = 1;

/** Where users other than its owner reach the master. It lies beside the folder, which stays closed to them. */
export const sharedSocketPath = (sockDir: string): string => `${resolve(sockDir)}-users.sock`;

/** The socket that this process's user can use. */
export function socketPath(role: "master" | "minion", sockDir: string): string {
  const uid = process.geteuid?.();
  return role === "master" && uid !== 0 && isSharedWith(uid, sockDir)
    ? sharedSocketPath(sockDir)
    : join(sockDir, `${role}.sock`);
}

/** A socket that somebody other than the folder's owner has put there is not the master's. */
function isSharedWith(uid: number | undefined, sockDir: string): boolean {
  try {
    const owner = statSync(sockDir).uid;
    return owner !== uid && lstatSync(sharedSocketPath(sockDir)).uid === owner;
  } catch {
    return false;
  }
}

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
  readonly isDatabaseLoss?: true | undefined;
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

export const failureAnswer = (id: number, error: unknown): LocalFailure => ({
  type: "failure",
  id,
  message: explain(error),
  mayRetry: error instanceof Unavailable,
  denial: error instanceof Denied ? error.kind : undefined,
  isDatabaseLoss: isDatabaseLoss(error) || undefined,
});

export function failureOf({ message, mayRetry, denial, isDatabaseLoss }: LocalFailure): Failure {
  if (denial) return new Denied(denial, message);
  return new (mayRetry ? Unavailable : Failure)(message, isDatabaseLoss && { cause: DATABASE_LOST });
}

/** The daemon, or the master behind it, cannot take the request just now. */
export class Unavailable extends Failure {
  override name = "Unavailable";
}

export function connectFailure(role: "master" | "minion", path: string, code: string | undefined): Failure {
  if (code === "EACCES" || code === "EPERM") {
    const grant = role === "master" ? ", or have its setting 'publisher_acl' name you" : "";
    return new Failure(
      `This user may not use the ${role}'s socket ${path}. Run as the user that runs the ${role}${grant}.`,
    );
  }
  return new Unavailable(
    `No ${role} is running at ${path}. Start one with 'saltbox ${role}', or give -c the folder of its configuration.`,
  );
}

/** The `cause` of a refusal by a master that is out of its cluster, whether or not the client may try again. */
export const DATABASE_LOST = Symbol("database lost");

export const isDatabaseLoss = (error: unknown): boolean => error instanceof Failure && error.cause === DATABASE_LOST;
