// Opens the master's store. One process has it at a time: the master, or `saltbox key` while there is none.
import { closeSync, openSync } from "node:fs";
import { join } from "node:path";
import { lockFile } from "../host/daemon.ts";
import { noteGarbage } from "../host/garbage.ts";
import { entryPath } from "../host/self.ts";
import { Failure } from "../value/failure.ts";
import { type Invoke, sqliteStore } from "./sqlite/store.ts";
import type { WorkerAnswer, WorkerRequest } from "./sqlite/worker.ts";
import type { Store } from "./store.ts";

export const storePath = (dataDir: string): string => join(dataDir, "store.sqlite");

/** Undefined if another process still has the store after `patienceMs`. */
export async function openStore(dataDir: string, patienceMs: number): Promise<Store | undefined> {
  const lock = await lockFile(join(dataDir, "store.lock"), patienceMs);
  if (!lock) return undefined;
  const path = storePath(dataDir);
  // SQLite gives its other files the mode of this one.
  closeSync(openSync(path, "a", 0o600));

  const thread = new Worker(entryPath("store/sqlite/worker.ts"), { smol: true });
  const waiting: PromiseWithResolvers<unknown>[] = [];
  let isClosed = false;
  thread.onmessage = ({ data }: MessageEvent<WorkerAnswer>) => {
    const call = waiting.shift();
    if (data.value instanceof Uint8Array) noteGarbage(data.value.length);
    if (data.error === undefined) call?.resolve(data.value);
    else call?.reject(new Failure(data.error));
  };
  // Without its store, a master can keep none of its promises.
  thread.onerror = (event) => {
    throw new Error(`The store's thread failed: ${event.message}`);
  };
  const ask = (method: WorkerRequest["method"], ...args: unknown[]) => {
    if (isClosed) return Promise.reject(new Failure("it is closed"));
    isClosed = method === "close";
    const call = Promise.withResolvers<unknown>();
    waiting.push(call);
    thread.postMessage({ method, args } satisfies WorkerRequest);
    return call.promise;
  };
  const release = () => {
    thread.terminate();
    lock[Symbol.dispose]();
  };

  await ask("open", path).catch((error: Error) => {
    release();
    throw new Failure(`Cannot open the store ${path}: ${error.message}.`);
  });
  const store = sqliteStore(ask as Invoke);
  return {
    ...store,
    close: () => store.close().finally(release),
  };
}
