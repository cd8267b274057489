// The embedded store: the contract, and what becomes of its file.
import { Database } from "bun:sqlite";
import { describe, expect, test } from "bun:test";
import { readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { openStore, storePath } from "../../src/store/open.ts";
import { MIGRATIONS } from "../../src/store/sqlite/schema.ts";
import { Scratch } from "../support/binary.ts";
import { until } from "../support/fleet.ts";
import { storeContract } from "./contract.ts";
import { addJob, finishedJob, jidOf, pruneAll, putKey } from "./samples.ts";

class Folder extends Scratch {
  readonly file = storePath(this.root);

  open() {
    return openStore(this.root, 0);
  }

  async fill(jobs) {
    const store = await this.open();
    for (let index = 0; index < jobs; index++) await store.write(finishedJob(index, new Uint8Array(500_000)));
    await store.close();
  }
}

describe("as any store", () => storeContract(() => new Folder()));

test("one process has the store at a time, and only its owner can read it", async () => {
  using folder = new Folder();
  const store = await folder.open();
  expect(await folder.open()).toBeUndefined();
  for (const name of readdirSync(folder.root)) expect(statSync(folder.path(name)).mode & 0o077).toBe(0);
  await store.close();
});

test("pruning gives the space back to the disk", async () => {
  using folder = new Folder();
  await folder.fill(40);
  const store = await folder.open();
  await until("the file to shrink", async () => {
    await pruneAll(store, { bytesMax: 2_000_000 });
    return statSync(folder.file).size <= 2_000_000;
  });
  expect(await store.body(jidOf(39), "web1")).toEqual(new Uint8Array(500_000));
  await store.close();
});

test("a store of format 1 opens with all that it held, and takes what later formats added", async () => {
  using folder = new Folder();
  const { job, call } = addJob(1);
  const bytes = new Uint8Array([7]);
  {
    using database = new Database(folder.file);
    database.run(`PRAGMA auto_vacuum = INCREMENTAL; ${MIGRATIONS[0]} PRAGMA user_version = 1`);
    database.run("INSERT INTO keys VALUES ('web1', 0, 'accepted', 'key of web1')");
    database.run(`INSERT INTO minions VALUES ('web1', '{"isConnected":true}', ?1, ?1)`, [bytes]);
    database.run("INSERT INTO jobs VALUES (?, ?, 1000, ?, ?)", [job.jid, job.requestId, JSON.stringify(job), call]);
    const hosts = "INSERT INTO hosts (jid, minion, is_final, status, cause, changed_at, has_body)";
    database.run(`${hosts} VALUES (?1, 'web1', 1, 'returned', '', 1, 1), (?1, 'web2', 0, 'sent', '', 1, 0)`, [job.jid]);
    database.run("INSERT INTO bodies VALUES (?, 'web1', ?)", [job.jid, bytes]);
  }
  const store = await folder.open();
  expect(await store.keys()).toEqual([putKey("web1").key]);
  expect(await store.minions()).toEqual([
    { id: "web1", presence: { isConnected: true }, labels: bytes, grains: bytes },
  ]);
  expect(await store.job(job.jid)).toEqual({ job, call });
  expect(await store.hosts(job.jid)).toMatchObject([{ status: "returned" }, { status: "sent" }]);
  expect(await store.body(job.jid, "web1")).toEqual(bytes);
  expect(await store.openJids()).toEqual([job.jid]);

  const entry = { minion: "web1", fun: "f", readers: "", data: bytes };
  await store.write([
    { ...addJob(2), job: { ...addJob(2).job, lineage: [job.jid] } },
    { op: "addEvent", event: { tag: "t", chainMark: 0, data: bytes } },
    { op: "putMine", entry },
  ]);
  expect(await store.childJids(job.jid)).toEqual([jidOf(2)]);
  expect(await store.events(0, 1)).toMatchObject([{ tag: "t" }]);
  expect(await store.mineEntries([entry])).toEqual([entry]);
  await store.close();
});

function asNewerFormat(file) {
  using database = new Database(file);
  database.run("PRAGMA user_version = 99");
}

test.each([
  ["of a newer format", asNewerFormat, /format 99, from a newer saltbox/],
  ["that is no database", (file) => writeFileSync(file, "text\n".repeat(2000)), /damaged.*backup/],
  ["that is cut short", (file) => writeFileSync(file, readFileSync(file).subarray(0, 9000)), /damaged.*backup/],
])("a file %s is refused by name and left as it is", async (_, spoil, message) => {
  using folder = new Folder();
  await folder.fill(2);
  spoil(folder.file);
  const before = readFileSync(folder.file);
  await expect(folder.open()).rejects.toThrow(message);
  await expect(folder.open()).rejects.toThrow(folder.file);
  expect(readFileSync(folder.file).equals(before)).toBe(true);
});

test("damage in the middle of the file fails the reads that meet it, and no others", async () => {
  using folder = new Folder();
  await folder.fill(2);
  writeFileSync(folder.file, readFileSync(folder.file).fill(0xff, 550_000, 650_000));
  const store = await folder.open();
  await expect(store.body(jidOf(0), "web1")).rejects.toThrow(/store: it is damaged/);
  expect(await store.body(jidOf(1), "web1")).toHaveLength(500_000);
  await store.close();
});
