// What the tests of the guards share. Everything here is aimed at a fleet that the test itself has started.
import { expect } from "bun:test";
import { connect } from "node:net";
import { pack } from "../../src/wire/frame.ts";
import { type Fleet, until } from "../support/fleet.ts";

export const frameOf = (message, body?) => Buffer.concat(pack(message, body));

export const jidOf = (number) => `2026010100000${String(number).padStart(7, "0")}`;

export const expectPing = async (fleet: Fleet, id) =>
  expect(await fleet.results(id, "test.ping")).toEqual({ [id]: true });

/** Starts `state.event`. The function that it resolves to gives each `[tag, data]` so far. */
export async function listen(fleet: Fleet) {
  const listener = fleet.background(["runner", "-c", fleet.master.configDir, "state.event"]);
  await until("the listener to attach", async () => (await fleet.master.status()).queues.event_listeners > 0);
  return () => Array.from(listener.stdout.matchAll(/^(.*)\t(.*)\n/gm), ([, tag, data]) => [tag, JSON.parse(data)]);
}

/** A plain connection to a loopback port or a socket's path. `closed` resolves to all that the daemon sent. */
export function dial(address, bytes?) {
  const socket = typeof address === "number" ? connect(address, "127.0.0.1") : connect(address);
  const chunks = [];
  socket.on("data", (chunk) => chunks.push(chunk)).on("error", () => {});
  if (bytes) socket.write(bytes);
  const closed = new Promise<Buffer>((resolve) => socket.on("close", () => resolve(Buffer.concat(chunks))));
  return { socket, closed, [Symbol.dispose]: () => socket.destroy() };
}

/** Calls `work` for each index, a few at a time. */
export async function inParallel(count, width, work) {
  let next = 0;
  const lane = async () => {
    while (next < count) await work(next++);
  };
  await Promise.all(Array.from({ length: width }, lane));
}
