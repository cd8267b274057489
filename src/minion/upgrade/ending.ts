// How a program under test ended, and what it said last.
import { limits } from "../../config/limits.ts";

export const endingOf = ({ exitCode, signalCode }: Bun.Subprocess): string =>
  signalCode ? `was killed by ${signalCode}` : `exited with status ${exitCode}`;

export class Tail {
  readonly ended: Promise<void>;
  private bytes = Buffer.alloc(0);

  constructor(stream: ReadableStream<Uint8Array>, passOn?: (piece: Uint8Array) => Promise<unknown>) {
    this.ended = (async () => {
      for await (const piece of stream) {
        this.bytes = Buffer.concat([this.bytes, piece]).subarray(-limits.upgradeOutputBytesMax);
        await passOn?.(piece);
      }
    })();
  }

  get text(): string {
    return this.bytes.toString().trim();
  }

  /** To end a message with. */
  get quoted(): string {
    return this.text === "" ? "" : ` It said: ${this.text}`;
  }
}
