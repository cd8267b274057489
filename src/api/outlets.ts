// Answers that last: a streamed body and a WebSocket. A client that falls behind is dropped, and costs nobody else.
import { limits } from "../config/limits.ts";

export interface Outlet {
  /** Aborted when the client has gone, or was dropped. */
  readonly signal: AbortSignal;
  /** Never waits. A client that has `apiBacklogBytesMax` waiting already is dropped. */
  send(data: string | Uint8Array): void;
}

export interface Socket extends Outlet {
  /** Set it before the first `await`. */
  onMessage?: (data: string | Buffer) => void;
}

/** Runs for as long as the answer lasts, and never rejects. */
export type Feed<Out> = (out: Out) => Promise<void>;

export interface Lifetime {
  readonly signal: AbortSignal;
  end(): void;
  /** Ends it, and counts that. */
  drop(): void;
}

export function streamedBody(feed: Feed<Outlet>, { signal, end, drop }: Lifetime): ReadableStream<Uint8Array> {
  return new ReadableStream<Uint8Array>(
    {
      start(controller) {
        const send = (data: string | Uint8Array) => {
          if (signal.aborted) return;
          if ((controller.desiredSize ?? 0) < -limits.apiBacklogBytesMax) drop();
          else controller.enqueue(typeof data === "string" ? Buffer.from(data) : data);
        };
        signal.addEventListener("abort", () => {
          // A stream that the client has cancelled is closed already.
          try {
            controller.close();
          } catch {}
        });
        void feed({ signal, send }).then(end);
      },
      cancel: end,
    },
    { highWaterMark: 1, size: (chunk) => chunk?.length ?? 0 },
  );
}

export interface SocketData {
  readonly feed: Feed<Socket>;
  readonly lifetime: Lifetime;
  socket?: Socket;
}

export const webSockets: Bun.WebSocketHandler<SocketData> = {
  maxPayloadLength: limits.apiBodyBytesMax,
  idleTimeout: limits.apiIdleMsMax / 1000,
  // The limit is applied below, so that one large message gets through.
  backpressureLimit: 0,
  open(ws) {
    const { signal, end, drop } = ws.data.lifetime;
    const send = (data: string | Uint8Array) => {
      if (signal.aborted) return;
      if (ws.getBufferedAmount() <= limits.apiBacklogBytesMax) return void ws.send(data);
      drop();
      ws.terminate();
    };
    ws.data.socket = { signal, send };
    void ws.data.feed(ws.data.socket).then(() => {
      end();
      ws.close();
    });
  },
  message: (ws, data) => ws.data.socket?.onMessage?.(data),
  close: (ws) => ws.data.lifetime.end(),
};
