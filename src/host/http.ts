// The HTTP client. It blocks, so it is for job processes only.
import { existsSync, renameSync, rmSync } from "node:fs";
import { limits } from "../config/limits.ts";
import type { MinionConfig } from "../config/minion.ts";
import { Failure, messageOf } from "../value/failure.ts";
import type { Exchange, HttpResponse } from "./http-exchange.ts";

export type { HttpResponse } from "./http-exchange.ts";

/** What is left out comes from the settings. A user and password in the URL are sent as Basic authorization. */
export interface HttpRequest {
  readonly url: string;
  readonly method?: string | undefined;
  readonly headers?: readonly (readonly [string, string])[] | undefined;
  readonly body?: string | Uint8Array | undefined;
  readonly verifyTls?: boolean | undefined;
  readonly caBundle?: string | undefined;
  /** A file with the client's certificate, and another with its key unless the first has both. */
  readonly clientCertificate?: readonly string[] | undefined;
  readonly timeoutMs?: number | undefined;
  /** A local socket to connect to, in place of the URL's host. */
  readonly socketPath?: string | undefined;
  /** A redirect is returned, not followed. */
  readonly keepsRedirect?: boolean | undefined;
}

const SYSTEM_BUNDLES = [
  "/etc/ssl/certs/ca-certificates.crt",
  "/etc/pki/tls/certs/ca-bundle.crt",
  "/etc/ssl/ca-bundle.pem",
  "/etc/ssl/cert.pem",
];

/** The file of the authorities that this host trusts. */
export const trustedBundle = (config: MinionConfig): string | undefined =>
  config.ca_bundle ?? process.env.SSL_CERT_FILE ?? SYSTEM_BUNDLES.find(existsSync);

/** Follows redirects, and returns the last response whatever its status. Getting none is a `Failure`. */
export const httpRequest = (config: MinionConfig, request: HttpRequest): HttpResponse =>
  send(config, request, { bytesMax: Math.min(config.http_max_body, limits.httpBodyBytesMax) });

/** Saves the body at `path`, with mode 0600, whole or not at all. Any status but success is a `Failure`. */
export function httpDownload(config: MinionConfig, request: HttpRequest, path: string): void {
  const partialPath = `${path}.${crypto.randomUUID()}.part`;
  try {
    const { status, statusText } = send(config, request, { bytesMax: config.http_max_body, toFile: partialPath });
    if (!isSuccess(status)) {
      throw new Failure(
        `Cannot fetch ${publicUrl(request.url)}: the server answered ${`${status} ${statusText}`.trim()}.`,
      );
    }
    renameSync(partialPath, path);
  } finally {
    rmSync(partialPath, { force: true });
  }
}

export const isSuccess = (status: number): boolean => status >= 200 && status < 300;

/** For messages: without the password and the query, which often holds a token. */
export const publicUrl = (url: string): string => url.replace(/(?<=\/\/)[^/]*@/, "").replace(/[?#].*/s, "");

function send(config: MinionConfig, request: HttpRequest, target: Pick<Exchange, "bytesMax" | "toFile">): HttpResponse {
  const timeoutMs = request.timeoutMs ?? config.http_request_timeout * 1000;
  const exchange: Exchange = {
    ...target,
    url: request.url,
    method: request.method ?? "GET",
    headers: request.headers ?? [],
    body: request.body,
    verifyTls: request.verifyTls ?? config.verify_ssl,
    caBundle: request.caBundle ?? trustedBundle(config),
    clientCertificate: request.clientCertificate ?? [],
    socketPath: request.socketPath,
    proxy: request.socketPath ? undefined : proxyUrl(config),
    unproxiedHosts: config.no_proxy,
    keepsRedirect: request.keepsRedirect,
    timeoutMs,
  };
  try {
    const { runBlocking }: typeof import("./blocking.ts") = require("./blocking.ts");
    return runBlocking("http", exchange, timeoutMs);
  } catch (error) {
    throw new Failure(`Cannot fetch ${publicUrl(request.url)}: ${messageOf(error)}`, { cause: error });
  }
}

function proxyUrl({ proxy_host, proxy_port, proxy_username, proxy_password = "" }: MinionConfig): string | undefined {
  if (!proxy_host || !proxy_port) return undefined;
  const login = proxy_username ? `${encodeURIComponent(proxy_username)}:${encodeURIComponent(proxy_password)}@` : "";
  return `http://${login}${proxy_host}:${proxy_port}`;
}

export const basicAuthorization = (user: string, password: string): string =>
  `Basic ${Buffer.from(`${user}:${password}`).toString("base64")}`;
