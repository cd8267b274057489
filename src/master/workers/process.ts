// A worker process of the master. It takes the configuration, then answers one task at a time until its socket closes.
import { limits } from "../../config/limits.ts";
import { masterConfig } from "../../config/master.ts";
import { CHILD_FD } from "../../host/child.ts";
import { saltStateCounts } from "../../jobs/state-counts.ts";
import { decodeDict, encode } from "../../value/codec.ts";
import { explain, Failure } from "../../value/failure.ts";
import { BlockingSocket, SocketEnded } from "../../wire/blocking-socket.ts";
import { createServices, type Service } from "./services.ts";

export interface WorkerTask {
  readonly operation: string;
  readonly minion: string;
  readonly labels: Uint8Array | undefined;
}

export interface WorkerReply {
  readonly failure?: string;
}

/** The master ends an idle or slow worker, and the socket closes if the master dies. */
const NO_DEADLINE = Number.POSITIVE_INFINITY;

export function serveAsWorker(): void {
  const socket = new BlockingSocket(CHILD_FD);
  try {
    const config = masterConfig(decodeDict(socket.receive(NO_DEADLINE).body));
    const services = new Map(createServices(config));
    let render: Service | undefined;
    services.set("reaction.render", (request, requestor) => {
      render ??= (require("../reactor/render.ts") as typeof import("../reactor/render.ts")).reactionService(config);
      return render(request, requestor);
    });
    let digest: Service | undefined;
    services.set("trees.digest", (request, requestor) => {
      digest ??= (require("./trees.ts") as typeof import("./trees.ts")).treeService(config);
      return digest(request, requestor);
    });
    services.set("states.count", (run) => JSON.stringify(saltStateCounts(run)) ?? null);
    for (;;) {
      const { message, body } = socket.receive(NO_DEADLINE);
      const { operation, minion, labels } = message as WorkerTask;
      let reply: [WorkerReply, Uint8Array | undefined];
      try {
        const requestor = { id: minion, labels: labels ? decodeDict(labels) : new Map() };
        const answer = encode(services.get(operation)?.(decodeDict(body), requestor) ?? null);
        if (answer.length > limits.bodyBytesMax) throw new Failure(`The answer exceeds ${limits.bodyBytesMax} bytes.`);
        reply = [{}, answer];
      } catch (error) {
        reply = [{ failure: explain(error) }, undefined];
      }
      socket.send(...reply, NO_DEADLINE);
    }
  } catch (error) {
    if (!(error instanceof SocketEnded)) throw error;
  }
}
