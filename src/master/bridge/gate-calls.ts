// One request's calls to the gate. Each keeps its place and its memory until the next begins or the reply has left.
import { encode } from "../../value/codec.ts";
import type { Dict } from "../../value/value.ts";
import { NO_BODY } from "../../wire/frame.ts";
import type { Gate } from "../operations/gate.ts";

export class GateCalls implements AsyncDisposable {
  private readonly ended = new AbortController();
  private release = async (): Promise<unknown> => undefined;

  constructor(private readonly gate: Gate) {}

  /** A call that waits its turn is given up when that is aborted. */
  endWith(signal: AbortSignal): void {
    if (signal.aborted) this.ended.abort(signal.reason);
    signal.addEventListener("abort", () => this.ended.abort(signal.reason), { signal: this.ended.signal });
  }

  async ask(minion: string, operation: string, argument: Dict): Promise<Uint8Array> {
    await this.release();
    const { signal } = this.ended;
    signal.throwIfAborted();
    const [answer, held] = [Promise.withResolvers<Uint8Array>(), Promise.withResolvers<void>()];
    function reply(body: Uint8Array): Promise<void> {
      answer.resolve(body);
      return held.promise;
    }
    const over = this.gate
      .forMinion(operation, { minion, body: encode(argument), signal, reply })
      .then(() => answer.resolve(NO_BODY), answer.reject);
    this.release = () => {
      held.resolve();
      return over;
    };
    return answer.promise;
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await this.release();
    this.ended.abort();
  }
}
