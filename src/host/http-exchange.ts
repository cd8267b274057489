// One HTTP request with its redirects, deadlines and size limit. http.ts runs it through the blocking bridge.
import { closeSync, openSync, readFileSync, writeFileSync } from "node:fs";
import { unescape as percentDecode } from "node:querystring";
import { limits } from "../config/limits.ts";
import { VERSION } from "../config/version.ts";
import { errorCode, Failure, messageOf } from "../value/failure.ts";
import { DELAY_MS_MAX } from "./clock.ts";
import { basicAuthorization } from "./http.ts";

export interface Exchange {
  readonly url: string;
  readonly method: string;
  readonly headers: readonly (readonly [string, string])[];
  readonly body: string | Uint8Array | undefined;
  readonly verifyTls: boolean;
  readonly caBundle: string | undefined;
  readonly clientCertificate: readonly string[];
  readonly socketPath: string | undefined;
  readonly proxy: string | undefined;
  readonly unproxiedHosts: readonly string[];
  readonly keepsRedirect?: boolean | undefined;
  readonly timeoutMs: number;
  readonly bytesMax: number;
  /** A new file that gets the body, byte for byte as it was sent. */
  readonly toFile?: string;
}

export interface HttpResponse {
  readonly status: number;
  readonly statusText: string;
  /** Names are in lower case. */
  readonly headers: readonly (readonly [string, string])[];
  readonly body: Uint8Array;
}

const REDIRECTS = [301, 302, 303, 307, 308];
/** The only headers that follow a redirect to another server. Any other may be a credential. */
const PUBLIC_HEADERS = /^(?:accept(?:-.*)?|content-type|range|user-agent)$/;

export async function exchange(request: Exchange): Promise<HttpResponse> {
  const stop = new AbortController();
  const giveUpAfter = (delayMs: number, why: string) =>
    setTimeout(() => stop.abort(new Failure(`${why} ${delayMs / 1000} s.`)), Math.min(delayMs, DELAY_MS_MAX));
  const deadline = giveUpAfter(request.timeoutMs, "the request passed its time limit of");
  const silence = giveUpAfter(limits.httpSilenceMsMax, "the server sent nothing for");
  try {
    const response = await follow(request, stop.signal);
    const body = await receive(response, request, () => silence.refresh());
    return { status: response.status, statusText: response.statusText, headers: [...response.headers], body };
  } catch (error) {
    throw stop.signal.aborted ? stop.signal.reason : new Failure(describe(error));
  } finally {
    clearTimeout(deadline);
    clearTimeout(silence);
  }
}

async function follow(request: Exchange, signal: AbortSignal): Promise<Response> {
  let { method, body } = request;
  let url = webUrl(request.url);
  let headers = new Headers(request.headers.map(([name, value]) => [name, value]));
  if (!headers.has("user-agent")) headers.set("user-agent", `saltbox/${VERSION}`);
  for (let redirects = 0; redirects <= limits.httpRedirectsMax; redirects++) {
    if (url.username) {
      headers.set("authorization", basicAuthorization(percentDecode(url.username), percentDecode(url.password)));
      url.username = url.password = "";
    }
    const response = await fetch(url, {
      method,
      headers,
      body,
      signal,
      unix: request.socketPath,
      redirect: "manual",
      decompress: request.toFile === undefined,
      proxy: request.unproxiedHosts.includes(url.hostname) ? undefined : request.proxy,
      tls: url.protocol === "https:" ? tlsOptions(request) : undefined,
    });
    const location = response.headers.get("location");
    if (request.keepsRedirect || location === null || !REDIRECTS.includes(response.status)) return response;
    await response.body?.cancel();
    const next = webUrl(location, url);
    if (url.protocol === "https:" && next.protocol === "http:" && request.verifyTls) {
      throw new Failure("the server redirects from HTTPS to plain HTTP, which is not followed.");
    }
    if (next.origin !== url.origin) headers = new Headers([...headers].filter(([name]) => PUBLIC_HEADERS.test(name)));
    if (response.status <= 303 && method !== "HEAD") [method, body] = ["GET", undefined];
    url = next;
  }
  throw new Failure(`the server redirects more than ${limits.httpRedirectsMax} times.`);
}

/** Bun's `fetch` would also read `file:` and `s3:` addresses. */
function webUrl(text: string, base?: URL): URL {
  const url = URL.parse(text, base?.href);
  if (url && /^https?:$/.test(url.protocol)) return url;
  throw new Failure(`${base ? "it redirects to something that" : "it"} is not an http:// or https:// address.`);
}

function tlsOptions({ verifyTls, caBundle, clientCertificate: [certificate, key = certificate] }: Exchange) {
  const read = (path: string | undefined) => (path ? readFileSync(path, "utf8") : undefined);
  return { rejectUnauthorized: verifyTls, ca: read(caBundle), cert: read(certificate), key: read(key) };
}

async function receive(response: Response, { bytesMax, toFile }: Exchange, onData: () => void): Promise<Uint8Array> {
  const fd = toFile === undefined ? undefined : openSync(toFile, "wx", 0o600);
  const pieces: Uint8Array[] = [];
  let size = 0;
  try {
    for await (const piece of response.body ?? []) {
      onData();
      size += piece.length;
      if (size > bytesMax) throw new Failure(`the response is larger than the limit of ${bytesMax} bytes.`);
      if (fd === undefined) pieces.push(piece);
      else writeFileSync(fd, piece);
    }
    return Buffer.concat(pieces);
  } finally {
    if (fd !== undefined) closeSync(fd);
  }
}

/** Bun's own messages quote the whole URL, and give advice to programmers. */
function describe(error: unknown): string {
  const code = errorCode(error) ?? "";
  if (/CERT|SIGNATURE|ISSUER/.test(code)) {
    return `its certificate is not trusted (${code}). Install its authority on this host, or name it in ca_bundle.`;
  }
  if (/Refused|REFUSED|FailedToOpenSocket/.test(code)) return "no connection could be made.";
  if (/ENOTFOUND|EAI_/.test(code)) return "the host's name is not known.";
  if (/ECONNRESET|Closed/.test(code)) return "the server closed the connection early.";
  return code === "" || (error instanceof Error && "syscall" in error) ? messageOf(error) : `it failed with ${code}.`;
}
