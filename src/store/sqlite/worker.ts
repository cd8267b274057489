// The store's thread. The first request opens the database; each later one calls one of its methods.
import { faultOf, SqliteDatabase } from "./database.ts";
import type { Method } from "./store.ts";

export type WorkerRequest = { readonly method: Method | "open"; readonly args: readonly unknown[] };
export type WorkerAnswer = { readonly value?: unknown; readonly error?: string };

declare const self: Worker;

let database: SqliteDatabase | undefined;

self.onmessage = ({ data: { method, args } }: MessageEvent<WorkerRequest>) => {
  try {
    if (method === "open") database = new SqliteDatabase(String(args[0]));
    const value: unknown = method === "open" || !database ? undefined : Reflect.apply(database[method], database, args);
    self.postMessage(
      { value } satisfies WorkerAnswer,
      value instanceof Uint8Array ? [value.buffer as ArrayBuffer] : [],
    );
  } catch (error) {
    self.postMessage({ error: faultOf(error) } satisfies WorkerAnswer);
  }
};
