// The Store over a SqliteDatabase that lives elsewhere. Writes made while one commit is under way share the next.
import { Failure } from "../../value/failure.ts";
import type { Change, Store } from "../store.ts";
import type { SqliteDatabase } from "./database.ts";

export type Method = keyof SqliteDatabase;
export type Invoke = <Name extends Method>(
  method: Name,
  ...args: Parameters<SqliteDatabase[Name]>
) => Promise<ReturnType<SqliteDatabase[Name]>>;

interface QueuedWrite {
  readonly changes: readonly Change[];
  resolve(): void;
  reject(error: unknown): void;
}

export function sqliteStore(invoke: Invoke): Store {
  let queue: QueuedWrite[] = [];
  let committing: Promise<void> | undefined;

  async function commitAll(): Promise<void> {
    // Lets the rest of this turn's writes join the first.
    await undefined;
    while (queue.length > 0) {
      const group = queue;
      queue = [];
      const errors = await invoke(
        "writeGroup",
        group.map((write) => write.changes),
      ).catch((error: Error) => group.map(() => error.message));
      for (const [index, write] of group.entries()) {
        const error = errors[index];
        if (error === undefined) write.resolve();
        else write.reject(new Failure(`The master cannot write to its store: ${error}.`));
      }
    }
    committing = undefined;
  }

  return {
    write: (changes) =>
      new Promise((resolve, reject) => {
        queue.push({ changes, resolve, reject });
        committing ??= commitAll();
      }),
    keys: () => invoke("keys"),
    minions: () => invoke("minions"),
    job: (jid) => invoke("job", jid),
    jidOfRequest: (requestId) => invoke("jidOfRequest", requestId),
    jobs: (query) => invoke("jobs", query),
    openJids: () => invoke("openJids"),
    hosts: (jid) => invoke("hosts", jid),
    body: (jid, minion) => invoke("body", jid, minion),
    prune: (retention) => invoke("prune", retention),
    sizeBytes: () => invoke("sizeBytes"),
    async close() {
      await committing;
      await invoke("close");
    },
  };
}
