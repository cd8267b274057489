// The socket for other local users. It is there only while a setting lets somebody in.
import { rmSync } from "node:fs";
import type { MasterConfig } from "../../config/master.ts";
import type { Logger } from "../../host/log.ts";
import { errorCode, messageOf } from "../../value/failure.ts";
import { sharedSocketPath } from "../../wire/local.ts";
import { type LocalHandler, LocalServer } from "../../wire/local-server.ts";

export class SharedSocket {
  private handle: LocalHandler | undefined;
  private server: LocalServer | undefined;

  constructor(
    private readonly config: MasterConfig,
    private readonly log: Logger,
  ) {}

  leadTo(handle: LocalHandler): void {
    this.handle = handle;
    this.followSettings();
  }

  /** The owner can work without it, so a failure is only logged. */
  followSettings(): void {
    const { config, handle, log } = this;
    const path = sharedSocketPath(config.sock_dir);
    const isWanted = (config.publisher_acl ?? config.external_auth) !== undefined;
    try {
      if (!isWanted) {
        this.close();
        rmSync(path, { force: true });
      } else if (handle && !this.server) {
        const server = new LocalServer(handle, log, "shared");
        server.listen(path);
        this.server = server;
      }
    } catch (error) {
      if (isWanted)
        log.error(`Other users cannot reach the master at ${path}: ${errorCode(error) ?? messageOf(error)}`);
    }
  }

  close(): void {
    this.server?.close();
    this.server = undefined;
  }
}
