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
  let waiting = 0;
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
      waiting -= group.length;
      for (const [index, write] of group.entries()) {
        const error = errors[index];
        if (error === undefined) write.resolve();
        else write.reject(new Failure(`The master cannot write to its store: ${error}.`));
      }
    }
    committing = undefined;
  }

  const read: Invoke = (method, ...args) =>
    invoke(method, ...args).catch((error: Error) => {
      throw new Failure(`The master cannot use its store: ${error.message}.`);
    });

  return {
    write: (changes) =>
      new Promise((resolve, reject) => {
        queue.push({ changes, resolve, reject });
        waiting++;
        committing ??= commitAll();
      }),
    keys: () => read("keys"),
    joinTokens: () => read("joinTokens"),
    joinToken: async (id) => (await read("joinTokens", id))[0],
    hasTokenUse: (use) => read("hasTokenUse", use),
    logins: () => read("logins"),
    login: async (id) => (await read("logins", id))[0],
    minions: () => read("minions"),
    mineHeads: (minions, funs) => read("mineHeads", minions, funs),
    mineEntries: (keys) => read("mineEntries", keys),
    job: (jid) => read("job", jid),
    jidOfRequest: (requestId) => read("jidOfRequest", requestId),
    jobs: (query) => read("jobs", query),
    openJids: () => read("openJids"),
    childJids: (jid) => read("childJids", jid),
    events: (after, limit) => read("events", after, limit),
    tallies: (query) => read("tallies", query),
    lastRuns: (minions) => read("lastRuns", minions),
    hosts: (jid, minion) => read("hosts", jid, minion),
    body: (jid, minion) => read("body", jid, minion),
    prune: (retention) => read("prune", retention),
    sizeBytes: () => read("sizeBytes"),
    writesWaiting: () => waiting,
    async close() {
      await committing;
      await invoke("close");
    },
  };
}
