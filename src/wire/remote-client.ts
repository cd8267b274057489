// A command's connection to a master's HTTP API.
import { limits } from "../config/limits.ts";
import { VERSION } from "../config/version.ts";
import { errorCode, Failure } from "../value/failure.ts";
import { pack, unpack } from "./frame.ts";
import { Denied, failureOf, Unavailable } from "./local.ts";
import { type Answered, type CallOptions, FrameSplitter } from "./local-client.ts";
import type { Connection } from "./master-client.ts";
import { REMOTE_PATH, REMOTE_TYPE, REMOTE_VERSION, type RemoteAnswer } from "./remote.ts";

const TICK_MS = 1000;
const LOG_OUT_MS_MAX = 2000;
/** Of an answer that is not frames: a login, or a refusal. */
const TEXT_BYTES_MAX = 1024 * 1024;
const PASSING_STATUSES = [408, 429, 502, 503, 504];

export class RemoteApi {
  /** `base` ends in a slash. `authority` is PEM text that takes the usual authorities' place. */
  constructor(
    private readonly base: URL,
    private readonly authority: string | undefined,
  ) {
    // A proxy would read the token. One for HTTPS only passes bytes on.
    if (base.protocol === "http:") process.env.NO_PROXY = process.env.no_proxy = "*";
  }

  async logIn(eauth: string, username: string, password: string): Promise<string> {
    const body = JSON.stringify({ eauth, username, password });
    const headers = { "Content-Type": "application/json" };
    const signal = AbortSignal.timeout(limits.loginCheckMsMax + limits.remoteSilenceMsMax);
    const answer = await this.post("login", headers, body, signal)
      .then(returnIn)
      .catch((error) => Promise.reject(this.explained(error)));
    const token: unknown = Array.isArray(answer) ? answer[0]?.token : undefined;
    if (typeof token !== "string") throw this.notOurs();
    return token;
  }

  /** A login that cannot be ended expires by itself. */
  async logOut(token: string): Promise<void> {
    await this.call(token, "access.close", undefined, {}, AbortSignal.timeout(LOG_OUT_MS_MAX)).catch(() => {});
  }

  /** A first request that changes nothing shows that the master is there, and so is worth waiting for later. */
  async connect(token: string): Promise<Connection> {
    const closed = new AbortController();
    const connection: Connection = {
      call: (operation, params, options = {}) => this.call(token, operation, params, options, closed.signal),
      [Symbol.dispose]: () => closed.abort(new Failure("The connection was closed.")),
    };
    await connection.call("ping", undefined);
    return connection;
  }

  private async call(
    token: string,
    operation: string,
    params: unknown,
    { body, onItem }: CallOptions<unknown>,
    closed: AbortSignal,
  ): Promise<Answered<unknown>> {
    const over = new AbortController();
    const signal = AbortSignal.any([closed, over.signal]);
    // Ticks are counted, so that time spent blocked on a pager does not look like a dead master.
    let silentMs = 0;
    const ticker = setInterval(() => {
      silentMs += TICK_MS;
      if (silentMs > limits.remoteSilenceMsMax)
        over.abort(new Unavailable(`${this.base.origin} has not answered for ${limits.remoteSilenceMsMax / 1000} s.`));
    }, TICK_MS);
    let reply: Answered<unknown> | undefined;
    const splitter = new FrameSplitter((bytes) => {
      const frame = unpack(bytes);
      const answer = frame.message as RemoteAnswer;
      signal.throwIfAborted();
      if (answer.type === "item") onItem?.(answer.item, frame.body);
      else if (answer.type === "reply") reply = { result: answer.result, body: frame.body };
      else if (answer.type === "failure") throw failureOf(answer);
    });
    const lost = (error: unknown) => Promise.reject(signal.aborted ? signal.reason : this.explained(error));
    try {
      const request = Buffer.concat(pack({ version: REMOTE_VERSION, operation, params }, body));
      const headers = { "Content-Type": REMOTE_TYPE, "X-Auth-Token": token };
      const response = await this.post(REMOTE_PATH, headers, request, signal).catch(lost);
      if (response.headers.get("Content-Type") !== REMOTE_TYPE || !response.body) throw this.notOurs();
      const reader = response.body.getReader();
      for (let next = await reader.read().catch(lost); next.value; next = await reader.read().catch(lost)) {
        silentMs = 0;
        splitter.add(next.value);
      }
      if (reply) return reply;
      throw new Unavailable("The master closed the connection.");
    } finally {
      clearInterval(ticker);
      if (!reply) over.abort();
    }
  }

  /** Only a 200 is returned. */
  private async post(path: string, headers: Record<string, string>, body: string | Uint8Array, signal: AbortSignal) {
    const response = await fetch(new URL(path, this.base), {
      method: "POST",
      headers: { ...headers, Accept: `application/json, ${REMOTE_TYPE}`, "User-Agent": `saltbox/${VERSION}` },
      body,
      signal,
      redirect: "manual",
      // Said outright, so that the environment cannot turn it off.
      tls: { rejectUnauthorized: true, ca: this.authority },
    });
    const { status } = response;
    if (status === 200) return response;
    const given = await returnIn(response);
    const { origin } = this.base;
    if (status >= 300 && status < 400) {
      const place = response.headers.get("Location") ?? "another place";
      throw new Failure(`${origin} redirects to ${place}, which is not followed. Give --url the API's own address.`);
    }
    if (status === 404 || status === 405) throw this.notOurs();
    const message = typeof given === "string" ? given : `${origin} answered with the status ${status}.`;
    if (status === 401 || status === 403) throw new Denied(status === 401 ? "unauthenticated" : "forbidden", message);
    throw PASSING_STATUSES.includes(status) ? new Unavailable(message) : new Failure(message);
  }

  private notOurs(): Failure {
    return new Failure(`What answers at ${this.base} is not the API of a saltbox master.`);
  }

  private explained(error: unknown): Failure {
    if (error instanceof Failure) return error;
    const { origin, protocol } = this.base;
    const code = errorCode(error) ?? (error instanceof Error ? error.name : "unknown");
    if (/ALTNAME/.test(code)) return new Failure(`The certificate of ${origin} is for another name (${code}).`);
    if (/CERT|SIGNATURE|ISSUER/.test(code))
      return new Failure(`The certificate of ${origin} is not trusted (${code}). Name its authority with --ca-file.`);
    if (/ENOTFOUND|EAI_/.test(code)) return new Unavailable(`The name in ${origin} is not known.`);
    if (/Refused|REFUSED|FailedToOpenSocket/.test(code))
      return new Unavailable(`Nothing answers at ${origin}. Is the master running, with 'rest_cherrypy' set?`);
    const other = protocol === "https:" ? "http" : "https";
    return new Unavailable(`The connection to ${origin} was lost (${code}). If it never worked, try ${other}://.`);
  }
}

/** The `return` of one of the API's JSON answers. */
async function returnIn({ body }: Response): Promise<unknown> {
  let text = Buffer.alloc(0);
  for await (const piece of body ?? []) {
    text = Buffer.concat([text, piece]);
    if (text.length > TEXT_BYTES_MAX) return undefined;
  }
  try {
    return JSON.parse(text.toString()).return;
  } catch {
    return undefined;
  }
}
