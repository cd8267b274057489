// Listens, checks what holds for every request, and hands each to its route.
import { limits } from "../config/limits.ts";
import type { MasterConfig } from "../config/master.ts";
import { isLoopback } from "../config/rest.ts";
import { errorCode, explain, Failure, messageOf } from "../value/failure.ts";
import { dict } from "../value/value.ts";
import { type Listener, originOf, type WebLink } from "../wire/api-process.ts";
import { Denied, isDatabaseLoss, Unavailable } from "../wire/local.ts";
import type { Api } from "./api.ts";
import { isCrossSite, isLocalName, SAFE_HEADERS } from "./browsers.ts";
import { Call } from "./call.ts";
import { type SocketData, webSockets } from "./outlets.ts";
import { HttpFailure, paramsFor, type Route, segmentsOf } from "./route.ts";
import { allRoutes } from "./routes.ts";

const IDLE_SECONDS = limits.apiIdleMsMax / 1000;

const REMEDIES: Record<string, string> = {
  EADDRINUSE:
    "the port is in use, or this host lacks that address. Choose another in 'rest_cherrypy' or with --web-port",
  EACCES: "this user may not use that port. Choose one above 1023",
  EADDRNOTAVAIL: "this host does not have that address",
};

function statusOf(error: Failure): number {
  if (error instanceof HttpFailure) return error.status;
  if (error instanceof Denied) return error.kind === "forbidden" ? 403 : 401;
  return error instanceof Unavailable || isDatabaseLoss(error) ? 503 : 400;
}

export class HttpServer {
  private current: { readonly listener: Listener; readonly server: Bun.Server<SocketData> } | undefined;
  private routes: readonly Route[] = [];

  constructor(private readonly api: Api) {}

  get isListening(): boolean {
    return this.current !== undefined;
  }

  /** Gives the reason if it cannot listen as asked, and then goes on where it was. */
  configure(config: MasterConfig, listener: Listener, link: WebLink | undefined): string | undefined {
    const { api, current: before } = this;
    api.config = config;
    api.link = link;
    this.routes = allRoutes(api.settings);
    if (Bun.deepEquals(before?.listener, listener)) return undefined;
    // Requests that are under way run to their end.
    void before?.server.stop();
    this.current = undefined;
    try {
      this.listen(listener);
      return undefined;
    } catch (error) {
      if (before) this.listen(before.listener);
      const remedy = REMEDIES[errorCode(error) ?? ""] ?? messageOf(error);
      return `The API cannot listen on ${listener.host} port ${listener.port}: ${remedy}.`;
    }
  }

  private listen(listener: Listener): void {
    const { host, port, tls } = listener;
    const server = Bun.serve<SocketData>({
      hostname: host,
      port,
      ...(tls && { tls }),
      development: false,
      reusePort: false,
      idleTimeout: IDLE_SECONDS,
      maxRequestBodySize: limits.apiBodyBytesMax,
      websocket: webSockets,
      fetch: (request, own) => this.serve(request, own, listener),
    });
    this.current = { listener, server };
    this.api.isSecure = tls !== undefined;
    this.api.log.info("The API is listening.", { url: originOf(listener), pid: process.pid });
  }

  private async serve(request: Request, server: Bun.Server<SocketData>, listener: Listener) {
    const { api } = this;
    const url = URL.parse(request.url);
    if (!url) return new Response("The request has no valid Host.\n", { status: 400 });
    const address = server.requestIP(request)?.address.replace(/^::ffff:(?=\d+\.)/, "") ?? "";
    const call = new Call(api, server, request, url, address);
    // A job takes as long as it takes. The deadline is for the client's part.
    server.timeout(request, 0);
    const response = await this.route(call, listener).catch((error) => {
      call.isLasting = false;
      return this.refusal(call, error);
    });
    api.answered.set(response.status, (api.answered.get(response.status) ?? 0) + 1);
    if (response.status === 101) return undefined;
    if (!call.isLasting) call.end();
    server.timeout(request, IDLE_SECONDS);
    for (const [name, value] of SAFE_HEADERS) if (!response.headers.has(name)) response.headers.set(name, value);
    return response;
  }

  private async route(call: Call, listener: Listener): Promise<Response> {
    const { request, url, address } = call;
    const { allowed_hosts, authorized_ips } = this.api.settings;
    if (authorized_ips.length > 0 && !authorized_ips.includes(address))
      throw new HttpFailure(403, `${address} is not among the API's 'authorized_ips'.`);
    // Any site can point its own name at loopback, and would then count as the same site. A certificate rules that out.
    if (
      !listener.tls &&
      isLoopback(listener.host) &&
      !isLocalName(url.hostname) &&
      !allowed_hosts.includes(url.hostname)
    )
      throw new HttpFailure(421, `The name ${url.hostname} is not among the API's 'allowed_hosts'.`);
    const method = request.method === "HEAD" ? "GET" : request.method;
    if (method !== "GET" && isCrossSite(request))
      throw new HttpFailure(403, "Pages of other sites may not use the API.");

    const segments = decodedSegments(url.pathname);
    const fitting = this.routes.filter((route) => paramsFor(route, segments));
    const route = fitting.find((each) => each.method === method);
    if (fitting.length === 0) throw new HttpFailure(404, "There is nothing at this path.");
    if (!route) {
      const Allow = [...new Set(fitting.map((each) => each.method))].join(", ");
      throw new HttpFailure(405, `This path takes only ${Allow}.`, { Allow });
    }
    call.params = paramsFor(route, segments) ?? {};
    call.admit();
    if (!route.isPublic) await call.requireLogin();
    return route.handle(call);
  }

  private refusal(call: Call, error: unknown): Response {
    const isBug = !(error instanceof Failure);
    if (isBug && !call.signal.aborted) this.api.log.error(explain(error), { address: call.address });
    const status = isBug ? 500 : statusOf(error);
    // The full cause names the database's host and user.
    const isPrivate = isDatabaseLoss(error) && !call.identity && !call.isFromThisHost;
    const told = isPrivate ? "This master has lost its database." : explain(error);
    const message = isBug ? "The API met an error of its own. See the master's log." : told;
    const headers = error instanceof HttpFailure ? error.headers : {};
    return call.answer(dict({ status, return: message }), { status, headers });
  }
}

function decodedSegments(path: string): string[] {
  try {
    return segmentsOf(path).map(decodeURIComponent);
  } catch {
    throw new Failure("The path has a malformed % escape.");
  }
}
