// Keeps the HTTP API's process running. It decodes returns and talks to strangers, neither of which the master may do.
import { limits } from "../../config/limits.ts";
import type { MasterConfig } from "../../config/master.ts";
import { spawnConnected } from "../../host/child.ts";
import type { Logger } from "../../host/log.ts";
import type { FramedConnection } from "../../host/native/addon.d.ts";
import { addon } from "../../host/native/load.ts";
import { childExit, exitText, signalSession } from "../../host/processes.ts";
import { encode } from "../../value/codec.ts";
import { Failure, messageOf } from "../../value/failure.ts";
import {
  type ApiOrders,
  type ApiReport,
  ENTRY_PATH,
  type Listener,
  originOf,
  type WebLink,
} from "../../wire/api-process.ts";
import { pack, unpack } from "../../wire/frame.ts";
import { LOCAL_LIMITS } from "../../wire/local-server.ts";
import { listenerFor, loopbackOf, type Web } from "./listener.ts";

const RESTART_MS_MIN = 100;
const RESTART_MS_MAX = 10_000;

interface Child {
  readonly pid: number;
  readonly connection: FramedConnection;
  readonly exited: Promise<void>;
}

export class ApiKeeper {
  /** Undefined while the API is off. */
  private listener: Listener | undefined;
  private link: WebLink | undefined;
  private isLinkAnnounced = false;
  private child: Child | undefined;
  private restartMs = RESTART_MS_MIN;
  private timer: ReturnType<typeof setTimeout> | undefined;
  /** Only the first start can fail: after it, the master carries on and tries again. */
  private firstStart: PromiseWithResolvers<void> | undefined;

  constructor(
    private readonly config: MasterConfig,
    private readonly log: Logger,
    private readonly web: Web | undefined,
  ) {}

  /** Checks the settings. What it returns applies them, once `config` holds them. */
  prepare(next: MasterConfig): () => void {
    const listener = next.rest_cherrypy || this.web ? listenerFor(next, this.web) : undefined;
    return () => {
      if (!listener) return void this.stop();
      this.listener = listener;
      const idle = next.rest_cherrypy?.idleKeys ?? [];
      if (idle.length > 0) this.log.warning(`In 'rest_cherrypy', these have no effect: ${idle.join(", ")}.`);
      if (this.web && (this.link?.expiresAt ?? 0) < Date.now()) {
        const secret = crypto.getRandomValues(new Uint8Array(32)).toHex();
        this.link = { secret, expiresAt: Date.now() + limits.webLinkMsMax };
        this.isLinkAnnounced = false;
      }
      if (this.child) this.instruct();
      else this.spawn();
    };
  }

  async start(): Promise<void> {
    this.firstStart = Promise.withResolvers();
    try {
      this.prepare(this.config)();
      await this.firstStart.promise;
    } catch (error) {
      await this.stop();
      throw error;
    } finally {
      this.firstStart = undefined;
    }
  }

  /** Resolves when the port is free. */
  async stop(): Promise<void> {
    this.listener = undefined;
    clearTimeout(this.timer);
    this.kill();
    await this.child?.exited;
  }

  /** It has nothing to save. */
  private kill(): void {
    if (this.child) signalSession(this.child.pid, "SIGKILL");
  }

  private spawn(): void {
    clearTimeout(this.timer);
    try {
      const startedAt = performance.now();
      const { pid, fd } = spawnConnected(["api"]);
      const connection = addon().openFramed(fd, LOCAL_LIMITS, {
        onFrame: (bytes) => this.hear(unpack(bytes).message as ApiReport),
        onDrain() {},
        onClose: (reason) => {
          if (reason !== "peer-closed" && reason !== "closed") this.kill();
        },
      });
      const exited = childExit(pid).then((status) => {
        this.kill();
        this.child = undefined;
        connection.close();
        if (performance.now() - startedAt > RESTART_MS_MAX) this.restartMs = RESTART_MS_MIN;
        this.restart(`The API's process ${exitText(status)}.`);
      });
      this.child = { pid, connection, exited };
      this.timer = setTimeout(() => this.kill(), limits.apiStartMsMax);
      this.instruct();
    } catch (error) {
      this.restart(`Cannot start the API's process: ${messageOf(error)}`);
    }
  }

  private restart(why: string): void {
    clearTimeout(this.timer);
    if (!this.listener) return;
    if (this.firstStart) {
      this.firstStart.reject(new Failure(why));
      return;
    }
    this.log.error(`${why} Starting it again.`);
    this.timer = setTimeout(() => this.spawn(), this.restartMs);
    this.restartMs = Math.min(this.restartMs * 2, RESTART_MS_MAX);
  }

  private instruct(): void {
    const { listener, link, config } = this;
    if (!listener) return;
    const options = new Map([...config.options, ["sharedsecret", config.sharedsecret ?? null]]);
    this.child?.connection.write(pack({ listener, link } satisfies ApiOrders, encode(options)));
  }

  private hear(report: ApiReport): void {
    if (report.type === "log") this.log.log(report.level, report.message, report.fields);
    else if (report.type === "listening") this.onListening();
    else if (report.type === "link-spent") this.link = this.link?.secret === report.secret ? undefined : this.link;
    else if (this.firstStart) this.firstStart.reject(new Failure(report.message));
    else this.log.error(report.message);
  }

  private onListening(): void {
    const { listener, link } = this;
    if (!listener) return;
    clearTimeout(this.timer);
    this.firstStart?.resolve();
    if (!link || this.isLinkAnnounced) return;
    this.isLinkAnnounced = true;
    // A browser keeps what follows `#` out of requests and referrers.
    const host = loopbackOf(listener.host) ?? listener.host;
    this.web?.announce(`${originOf({ ...listener, host })}${ENTRY_PATH}#${link.secret}`);
  }
}
