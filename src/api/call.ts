// One request, as its route sees it. All that it holds is let go when its answer is complete or its client has gone.

import { limits } from "../config/limits.ts";
import type { MasterConfig } from "../config/master.ts";
import { isLoopback } from "../config/rest.ts";
import { within } from "../host/clock.ts";
import type { Identity, Login } from "../store/records.ts";
import { decode } from "../value/codec.ts";
import { explain, Failure } from "../value/failure.ts";
import type { Value } from "../value/value.ts";
import { Denied } from "../wire/local.ts";
import { MasterClient } from "../wire/master-client.ts";
import type { Api } from "./api.ts";
import { cookieToken, isLocalName } from "./browsers.ts";
import { answer, readBody } from "./media.ts";
import { type Feed, type Lifetime, type Outlet, type Socket, type SocketData, streamedBody } from "./outlets.ts";
import { RequestClient } from "./request-client.ts";
import { HttpFailure } from "./route.ts";

export interface Session {
  readonly token: string;
  readonly identity: Identity;
  readonly login: Login;
  /** As they are written in the configuration. */
  readonly permissions: Value;
}

const PROXY_HEADERS = ["Forwarded", "X-Forwarded-For", "X-Real-IP"];

const holderOf = ({ eauth, user }: Identity): string => `${eauth} ${user}`;

export class Call {
  params: Readonly<Record<string, string>> = {};
  /** The answer goes on after the route has returned. */
  isLasting = false;
  private readonly ended = new AbortController();
  private known: Session | undefined;
  private client: MasterClient | undefined;
  private place: Disposable | undefined;
  private body: Promise<Uint8Array> | undefined;

  constructor(
    readonly api: Api,
    private readonly server: Bun.Server<SocketData>,
    readonly request: Request,
    readonly url: URL,
    readonly address: string,
  ) {
    request.signal.addEventListener("abort", () => this.end());
  }

  get config(): MasterConfig {
    return this.api.config;
  }

  /** Aborted when the answer is complete, or the client has gone. */
  get signal(): AbortSignal {
    return this.ended.signal;
  }

  get isFromThisHost(): boolean {
    const { address, url, request } = this;
    return isLoopback(address) && isLocalName(url.hostname) && !PROXY_HEADERS.some((name) => request.headers.has(name));
  }

  get identity(): Identity | undefined {
    return this.known?.identity;
  }

  get session(): Session {
    if (!this.known) throw new Denied("unauthenticated", "Log in first, or send a token as X-Auth-Token.");
    return this.known;
  }

  /** Acts as the caller. */
  get master(): MasterClient {
    this.client ??= this.newClient();
    return this.client;
  }

  /** Another connection as the caller, since closing one is the only way to end a watch. */
  newClient(token = this.session.token): MasterClient {
    return this.hold(new RequestClient(this.config.sock_dir, { token, address: this.address }, this.signal));
  }

  hold<Held extends Disposable>(held: Held): Held {
    if (this.signal.aborted) held[Symbol.dispose]();
    this.signal.throwIfAborted();
    this.signal.addEventListener("abort", () => held[Symbol.dispose]());
    return held;
  }

  /** For a session that was opened for this request alone. */
  closeAtEnd(token: string): string {
    const close = async () => {
      using client = new MasterClient(this.config.sock_dir, undefined, { token, address: this.address });
      // It expires in any case, and nobody has its token.
      await client.call("access.close", undefined).catch(() => {});
    };
    this.hold({ [Symbol.dispose]: () => void close() });
    return token;
  }

  /** Until it logs in, a request counts against its address. */
  admit(): void {
    this.place = this.hold(this.api.strangers.take(this.address, limits.apiStrangersPerAddressMax));
  }

  /** Makes the token's user the caller. By default the token is the one in the request's headers. */
  async requireLogin(token = this.offeredToken()): Promise<Session> {
    if (token === undefined || token === this.known?.token) return this.session;
    if (token.length > 255) throw new Denied("unauthenticated", "That is not a token.");
    this.client?.[Symbol.dispose]();
    this.known = undefined;
    using _turn = await this.api.loginChecks.take(1, this.signal);
    this.client = this.newClient(token);
    const { result, body } = await this.client.call("access.self", undefined);
    const { identity, login } = result;
    if (!identity || !login) throw new Error("The master took a token for its owner.");
    this.place?.[Symbol.dispose]();
    this.place = this.hold(
      this.api.requests.take(holderOf(identity), limits.apiRequestsPerUserMax, limits.apiRequestsMax),
    );
    this.known = { token, identity, login, permissions: decode(body) };
    return this.known;
  }

  offeredToken(): string | undefined {
    const { headers } = this.request;
    const bearer = /^Bearer +(\S+)$/i.exec(headers.get("Authorization") ?? "")?.[1];
    return headers.get("X-Auth-Token") || bearer || cookieToken(this.request);
  }

  bytes(bytesMax = this.api.settings.max_request_body_size): Promise<Uint8Array> {
    this.body ??= this.receive(bytesMax);
    return this.body;
  }

  /** The body, read as its Content-Type says. */
  async data(bytesMax?: number): Promise<Value> {
    return readBody(this.request, await this.bytes(bytesMax));
  }

  /** As JSON, or as YAML for a client that prefers it. */
  answer(value: Value, init?: ResponseInit): Response {
    return answer(this.request, value, init);
  }

  /** A body that lasts until `feed` ends or the client goes. An event stream is kept alive with comments. */
  stream(contentType: string, feed: Feed<Outlet>): Response {
    const headers = { "Content-Type": contentType, "X-Accel-Buffering": "no" };
    if (this.request.method === "HEAD") return new Response(null, { headers });
    const keptAlive: Feed<Outlet> = (out) => {
      if (contentType.startsWith("text/event-stream")) {
        const timer = setInterval(() => out.send(":\n"), limits.apiIdleMsMax / 3);
        this.hold({ [Symbol.dispose]: () => clearInterval(timer) });
      }
      return feed(out);
    };
    return new Response(streamedBody(this.guarded(keptAlive), this.outlast()), { headers });
  }

  /** A WebSocket that lasts until `feed` ends or the client goes. */
  upgrade(feed: Feed<Socket>): Response {
    if (!this.server.upgrade(this.request, { data: { feed: this.guarded(feed), lifetime: this.outlast() } }))
      throw new HttpFailure(400, "This route takes only WebSocket connections.");
    return new Response(null, { status: 101 });
  }

  end(): void {
    this.ended.abort(new Failure("The request has ended."));
  }

  private outlast(): Lifetime {
    const { api, known, address, signal } = this;
    const holder = known ? holderOf(known.identity) : address;
    this.hold(api.streams.take(holder, limits.apiStreamsPerUserMax, limits.apiStreamsMax));
    this.place?.[Symbol.dispose]();
    this.isLasting = true;
    const drop = () => {
      api.droppedStreams++;
      api.log.warning("Dropped an API client that fell behind.", { address, user: known?.identity.user });
      this.end();
    };
    return { signal, end: () => this.end(), drop };
  }

  /** Once an answer has begun, a failure can only end it. */
  private guarded<Out>(feed: Feed<Out>): Feed<Out> {
    return async (out) => {
      try {
        await feed(out);
      } catch (error) {
        if (!(error instanceof Failure) && !this.signal.aborted) this.api.log.error(explain(error));
      }
    };
  }

  private async receive(bytesMax: number): Promise<Uint8Array> {
    const { headers, body } = this.request;
    const refusal = (status: number, text: string) => new HttpFailure(status, text, { Connection: "close" });
    const tooLarge = () => refusal(413, `The request's body exceeds ${bytesMax} bytes.`);
    if (Number(headers.get("Content-Length")) > bytesMax) throw tooLarge();
    const reader = body?.getReader();

    const gather = async () => {
      const chunks: Uint8Array[] = [];
      for (let length = 0, next = await reader?.read(); next?.value; next = await reader?.read()) {
        length += next.value.length;
        if (length > bytesMax) throw tooLarge();
        chunks.push(next.value);
      }
      return Buffer.concat(chunks);
    };
    return await within(limits.apiBodyMsMax, gather(), () => {
      throw refusal(408, `The request's body took over ${limits.apiBodyMsMax / 1000} s to arrive.`);
    });
  }
}
