// The protocol of a daemon's local socket: requests, each with any number of items and then one reply.
import { join } from "node:path";
import { Failure } from "../value/failure.ts";

export const LOCAL_VERSION = 1;

export const socketPath = (role: "master" | "minion", sockDir: string): string => join(sockDir, `${role}.sock`);

export interface LocalRequest {
  readonly version: number;
  readonly id: number;
  readonly operation: string;
  readonly params?: unknown;
}

export type LocalAnswer =
  | { readonly type: "item"; readonly id: number; readonly item: unknown }
  | { readonly type: "reply"; readonly id: number; readonly result?: unknown }
  | { readonly type: "failure"; readonly id: number; readonly message: string; readonly mayRetry: boolean };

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
