// The API's process. It takes its orders from the master, and ends when the master does.
import { masterConfig } from "../config/master.ts";
import { CHILD_FD } from "../host/child.ts";
import { type LogFields, Logger, type LogLevel } from "../host/log.ts";
import { addon } from "../host/native/load.ts";
import { signalSession } from "../host/processes.ts";
import { decodeDict } from "../value/codec.ts";
import { explain } from "../value/failure.ts";
import type { ApiOrders, ApiReport } from "../wire/api-process.ts";
import { pack, unpack } from "../wire/frame.ts";
import { LOCAL_LIMITS } from "../wire/local-server.ts";
import { Api } from "./api.ts";
import { HttpServer } from "./server.ts";

/** The master has the log's file, format and level. */
class MastersLog extends Logger {
  constructor(private readonly report: (report: ApiReport) => void) {
    super("trace");
  }

  override log(level: LogLevel, message: string, fields: LogFields = {}): void {
    this.report({ type: "log", level, message, fields });
  }
}

export async function serveApi(): Promise<void> {
  const ended = Promise.withResolvers<void>();
  const report = (message: ApiReport) => void connection.write(pack(message));
  const log = new MastersLog(report);
  let server: HttpServer | undefined;
  const connection = addon().openFramed(CHILD_FD, LOCAL_LIMITS, {
    onFrame(bytes) {
      const { message, body } = unpack(bytes);
      const { listener, link } = message as ApiOrders;
      const config = masterConfig(decodeDict(body));
      server ??= new HttpServer(new Api(config, log, (secret) => report({ type: "link-spent", secret })));
      const fault = server.configure(config, listener, link);
      report(fault === undefined ? { type: "listening" } : { type: "cannot-listen", message: fault });
      if (!server.isListening) ended.resolve();
    },
    onDrain() {},
    // Nothing that it has started may outlive the master.
    onClose: () => signalSession(process.pid, "SIGKILL"),
  });
  // One request's bug is no reason to drop the others.
  process.on("unhandledRejection", (error) => log.error(explain(error)));
  await ended.promise;
}
