// The Store over a SqliteDatabase that lives elsewhere.
import { Failure } from "../../value/failure.ts";
import type { Store } from "../store.ts";
import type { SqliteDatabase } from "./database.ts";
import { WriteQueue } from "./write-queue.ts";

export type Method = keyof SqliteDatabase;
export type Invoke = <Name extends Method>(
  method: Name,
  ...args: Parameters<SqliteDatabase[Name]>
) => Promise<ReturnType<SqliteDatabase[Name]>>;

export function sqliteStore(invoke: Invoke): Store {
  const writes = new WriteQueue((group) => invoke("writeGroup", group));

  const read: Invoke = (method, ...args) =>
    invoke(method, ...args).catch((error: Error) => {
      throw new Failure(`The master cannot use its store: ${error.message}.`);
    });

  return {
    write: (changes) => writes.add(changes),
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
    firstBodies: (jid, minions) => read("firstBodies", jid, minions),
    prune: (retention) => read("prune", retention),
    sizeBytes: () => read("sizeBytes"),
    writesWaiting: () => writes.waiting,
    async close() {
      await writes.finished();
      await invoke("close");
    },
  };
}
