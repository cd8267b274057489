// What the master and its API process tell each other over their socket pair.
import type { LogFields, LogLevel } from "../host/log.ts";

export interface Listener {
  readonly host: string;
  readonly port: number;
  readonly tls?: { readonly cert: string; readonly key: string } | undefined;
}

/** The one-time login of `--web`. */
export interface WebLink {
  readonly secret: string;
  readonly expiresAt: number;
}

/** Sent at the start and at each reload. Body: the master's options. */
export interface ApiOrders {
  readonly listener: Listener;
  readonly link?: WebLink | undefined;
}

export type ApiReport =
  | { readonly type: "listening" }
  | { readonly type: "cannot-listen"; readonly message: string }
  | { readonly type: "link-spent"; readonly secret: string }
  | { readonly type: "log"; readonly level: LogLevel; readonly message: string; readonly fields: LogFields };

export const originOf = ({ host, port, tls }: Listener): string =>
  `${tls ? "https" : "http"}://${host.includes(":") ? `[${host}]` : host}:${port}`;

export const ENTRY_PATH = "/saltbox/enter";
