// Opens the master's store. One process has the embedded one at a time: the master, or a command while there is none.
import { closeSync, existsSync, openSync } from "node:fs";
import { join } from "node:path";
import { lockFile } from "../host/daemon.ts";
import { noteGarbage } from "../host/garbage.ts";
import { entryPath } from "../host/self.ts";
import { Failure } from "../value/failure.ts";
import type { DatabaseAddress } from "./postgres/address.ts";
import type { PostgresStore } from "./postgres/store.ts";
import { returnsIn } from "./sqlite/hand-over.ts";
import { type Invoke, sqliteStore } from "./sqlite/store.ts";
import type { WorkerAnswer, WorkerRequest } from "./sqlite/worker.ts";
import type { Store } from "./store.ts";

export const storePath = (dataDir: string): string => join(dataDir, "store.sqlite");

export interface StoreSettings {
  readonly data_dir: string;
  readonly store: string | undefined;
  readonly store_password_file: string | undefined;
}

/** Undefined for the embedded store. */
export function databaseOf({ store, store_password_file }: StoreSettings): DatabaseAddress | undefined {
  if (store === undefined || store === "embedded") return undefined;
  const { DatabaseAddress }: typeof import("./postgres/address.ts") = require("./postgres/address.ts");
  return new DatabaseAddress(store, store_password_file);
}

/** Undefined for the embedded store. It is not connected yet. */
export function sharedStore(settings: StoreSettings): PostgresStore | undefined {
  const address = databaseOf(settings);
  return address && (require("./postgres/store.ts") as typeof import("./postgres/store.ts")).postgresStore(address);
}

/** Either kind, for a command. Undefined if a master has the embedded one. */
export async function visitStore(settings: StoreSettings): Promise<Store | undefined> {
  const shared = sharedStore(settings);
  await shared?.connect();
  return shared ?? openStore(settings.data_dir, 0);
}

/** Whether a visit would find a store, rather than make one on this host. */
export const hasStore = (settings: StoreSettings): boolean =>
  databaseOf(settings) !== undefined || existsSync(storePath(settings.data_dir));

export const lockStore = (dataDir: string, patienceMs: number): Promise<Disposable | undefined> =>
  lockFile(join(dataDir, "store.lock"), patienceMs);

/** The embedded store. Undefined if another process still has the store after `patienceMs`. */
export async function openStore(dataDir: string, patienceMs: number): Promise<Store | undefined> {
  const lock = await lockStore(dataDir, patienceMs);
  if (!lock) return undefined;
  const path = storePath(dataDir);
  // SQLite gives its other files the mode of this one.
  closeSync(openSync(path, "a", 0o600));

  const thread = new Worker(entryPath("store/sqlite/worker.ts"), { smol: true });
  const waiting: PromiseWithResolvers<unknown>[] = [];
  let isClosed = false;
  thread.onmessage = ({ data }: MessageEvent<WorkerAnswer>) => {
    const call = waiting.shift();
    for (const { length } of returnsIn(data.value)) noteGarbage(length);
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
