// The local socket's protocol over HTTP: a POST holds one request, and its answer is a stream of that request's frames.
import type { LocalAnswer } from "./local.ts";

export const REMOTE_VERSION = 1;
export const REMOTE_PATH = "saltbox/call";
export const REMOTE_TYPE = "application/vnd.saltbox.frames";

/** `alive` only shows that the connection is. */
export type RemoteAnswer = LocalAnswer | { readonly type: "alive" };
