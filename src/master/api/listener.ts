// Where and how the HTTP API is to listen. All that can be checked without listening is checked here.
import { createPrivateKey, X509Certificate } from "node:crypto";
import { readFileSync, statSync } from "node:fs";
import type { MasterConfig } from "../../config/master.ts";
import { CLIENTS, isLoopback, type RestSettings, readRestSettings } from "../../config/rest.ts";
import { Failure, messageOf } from "../../value/failure.ts";
import { suggestion } from "../../value/suggest.ts";
import { dict } from "../../value/value.ts";
import type { Listener } from "../../wire/api-process.ts";

/** A list that was written for Salt may have `ssh`, which no request can use. */
const NAMES: readonly string[] = [...CLIENTS, "ssh"];

/** What `--web` asks for. */
export interface Web {
  readonly port: number | undefined;
  announce(link: string): void;
}

const refusal = (text: string) => new Failure(`In 'rest_cherrypy': ${text}`);

function checked<T>(key: string, path: string, kind: string, read: (path: string) => T): T {
  try {
    return read(path);
  } catch (error) {
    throw refusal(`'${key}' is ${path}, which cannot be used as ${kind}: ${messageOf(error)}`);
  }
}

function pemAt<T>(key: string, path: string, kind: string, parse: (text: string) => T) {
  return checked(key, path, kind, () => {
    if (!statSync(path).isFile()) throw new Failure("it is not a file.");
    const text = readFileSync(path, "utf8").replace(/^\ufeff/, "");
    return { text, parsed: parse(text) };
  });
}

function tlsOf({ host, ssl_crt, ssl_key, ssl_chain, disable_ssl }: RestSettings): Listener["tls"] {
  if (disable_ssl || (!ssl_crt && !ssl_key && isLoopback(host))) return undefined;
  if (!ssl_crt || !ssl_key)
    throw refusal(`set both 'ssl_crt' and 'ssl_key', or 'disable_ssl: True' to serve plain HTTP on ${host}.`);
  const certificate = (text: string) => new X509Certificate(text);
  const cert = pemAt("ssl_crt", ssl_crt, "a certificate", certificate);
  const key = pemAt("ssl_key", ssl_key, "a private key", createPrivateKey);
  if (!cert.parsed.checkPrivateKey(key.parsed)) throw refusal(`${ssl_key} is not the key of ${ssl_crt}.`);
  const chain = ssl_chain ? pemAt("ssl_chain", ssl_chain, "a certificate", certificate).text : "";
  return { cert: `${cert.text}\n${chain}`, key: key.text };
}

export function listenerFor(config: MasterConfig, web: Web | undefined): Listener {
  const settings = config.rest_cherrypy ?? readRestSettings(dict({ host: "127.0.0.1" }));
  const { host, port } = settings;
  const unknown = config.netapi_enable_clients.find((name) => !NAMES.includes(name));
  if (unknown) throw new Failure(`'netapi_enable_clients' has no client '${unknown}'.${suggestion(unknown, CLIENTS)}`);
  if (web && !loopbackOf(host)) throw refusal(`'host' is ${host}, but --web needs the API to listen on loopback.`);
  for (const key of ["app", "favicon", "static"] as const) {
    const path = settings[key];
    const kind = key === "static" ? "a folder" : "a file";
    if (path && checked(key, path, kind, (at) => statSync(at).isDirectory()) !== (key === "static"))
      throw refusal(`'${key}' is ${path}, which is not ${kind}.`);
  }
  return { host, port: web?.port ?? port, tls: tlsOf(settings) };
}

/** The loopback address at which a listener on `host` is reached, if there is one. */
export const loopbackOf = (host: string): string | undefined =>
  host === "0.0.0.0" ? "127.0.0.1" : host === "::" ? "::1" : isLoopback(host) ? host : undefined;
