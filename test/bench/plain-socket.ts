// Frames over one of Bun's own sockets, as they would be written without the addon.
import { withLength } from "../../src/wire/frame.ts";
import { FrameSplitter } from "../../src/wire/local-client.ts";

/** Parts below this size are joined, since a copy costs less than a system call. */
const JOIN_BYTES = 64 * 1024;

/** What is written while one read's frames are handled leaves together. What the socket refuses waits for its drain. */
export function plainSocket(onFrame: (frame: Uint8Array) => void) {
  const splitter = new FrameSplitter(onFrame);
  const unsent: Uint8Array[] = [];
  let socket: Bun.Socket;
  let isFull = false;

  function flush() {
    while (!isFull && unsent.length > 0) {
      let [count, bytes] = [0, 0];
      while (bytes < JOIN_BYTES && unsent[count]?.length < JOIN_BYTES) bytes += unsent[count++].length;
      const piece = count > 1 ? Buffer.concat(unsent.splice(0, count), bytes) : unsent.shift();
      const written = Math.max(0, socket.write(piece));
      isFull = written < piece.length;
      if (isFull) unsent.unshift(piece.subarray(written));
    }
  }

  const handlers: Bun.SocketHandler = {
    open(opened) {
      socket = opened;
    },
    data(_, data) {
      splitter.add(data);
      flush();
    },
    drain() {
      isFull = false;
      flush();
    },
  };
  return { handlers, flush, write: (parts: Uint8Array[]) => void unsent.push(...withLength(parts)) };
}
