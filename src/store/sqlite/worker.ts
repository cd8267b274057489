// The store's thread. The first request opens the database; each later one calls one of its methods.
import { faultOf, SqliteDatabase } from "./database.ts";
import { returnsIn } from "./hand-over.ts";
import type { Method } from "./store.ts";

export type WorkerRequest = { readonly method: Method | "open"; readonly args: readonly unknown[] };
export type WorkerAnswer = { readonly value?: unknown; readonly error?: string };

declare const self: Worker;

let database: SqliteDatabase | undefined;

self.onmessage = ({ data: { method, args } }: MessageEvent<WorkerRequest>) => {
  try {
    if (method === "open") database = new SqliteDatabase(String(args[0]));
    const value: unknown = method === "open" || !database ? undefined : Reflect.apply(database[method], database, args);
    const buffers = returnsIn(value).map(({ buffer }) => buffer as ArrayBuffer);
    self.postMessage({ value } satisfies WorkerAnswer, buffers);
  } catch (error) {
    self.postMessage({ error: faultOf(error) } satisfies WorkerAnswer);
  }
};
