// Requests to a daemon's local socket from a process that may wait: a job, a worker or `saltbox call`.
import { addon } from "../host/native/load.ts";
import { shortSocketPath } from "../host/private-files.ts";
import { errorCode, Failure } from "../value/failure.ts";
import { BlockingSocket, SocketEnded } from "./blocking-socket.ts";
import {
  type Credential,
  connectFailure,
  failureOf,
  LOCAL_VERSION,
  type LocalAnswer,
  type LocalRequest,
  socketPath,
  Unavailable,
} from "./local.ts";
import type { Answered } from "./local-client.ts";

export function connectBlocking(role: "master" | "minion", sockDir: string): BlockingSocket {
  const path = socketPath(role, sockDir);
  try {
    using short = shortSocketPath(path);
    return new BlockingSocket(addon().connectUnix(short.path));
  } catch (error) {
    throw connectFailure(role, path, errorCode(error));
  }
}

export class BlockingClient {
  private socket: BlockingSocket | undefined;

  constructor(
    private readonly role: "master" | "minion",
    private readonly connect: (deadline: number) => BlockingSocket,
    private readonly credential?: Credential,
  ) {}

  /** One try. It throws `Unavailable` if another might succeed. */
  ask(operation: string, params: unknown, body: Uint8Array | undefined, waitMs: number): Answered<unknown> {
    const deadline = performance.now() + waitMs;
    try {
      this.socket ??= this.connect(deadline);
      this.socket.send(
        { version: LOCAL_VERSION, id: 1, operation, params, credential: this.credential } satisfies LocalRequest,
        body,
        deadline,
      );
      const frame = this.socket.receive(deadline);
      const answer = frame.message as LocalAnswer;
      if (answer.type !== "failure")
        return { result: "result" in answer ? answer.result : undefined, body: frame.body };
      throw failureOf(answer);
    } catch (error) {
      if (!(error instanceof SocketEnded)) throw error;
      this.socket?.close();
      this.socket = undefined;
      if (error.reason === "closed") throw new Unavailable(`The ${this.role} closed its connection.`);
      throw new Failure(`There was no answer to '${operation}' within ${waitMs / 1000} s.`);
    }
  }
}
