// What every Store must do, whatever database is behind it.
import { afterEach, beforeEach, expect, test } from "bun:test";
import type { Store } from "../../src/store/store.ts";
import { addJob, finishedJob, host, jidOf, jidsIn, pruneAll, putKey, returned } from "./samples.ts";

/** An empty database, which each `open` connects to. */
export interface Backend extends Disposable {
  open(): Promise<Store>;
}

const bytes = (text) => new TextEncoder().encode(text);

export function storeContract(newBackend: () => Backend | Promise<Backend>) {
  let backend: Backend;
  let store: Store;
  beforeEach(async () => {
    backend = await newBackend();
    store = await backend.open();
  });
  afterEach(async () => {
    await store.close();
    backend[Symbol.dispose]();
  });

  test("a token is spent only while it is valid and the id is undecided, or the whole write fails", async () => {
    const token = { id: "t", createdAt: 1, expiresAt: 100, usesMax: 2, uses: 0, pattern: "*", labels: bytes("x") };
    const use = (minion, id = "t") => ({ token: id, minion, publicKey: "k" });
    const spend = (minion, at = 50, id = "t") =>
      store.write([{ op: "spendToken", use: use(minion, id), at }, putKey(minion)]).then(
        () => true,
        () => false,
      );
    await store.write([{ op: "addToken", token }, { op: "addToken", token: { ...token, id: "u" } }, putKey("taken")]);
    await store.write([{ op: "revokeToken", id: "u", at: 2 }]);
    expect([await spend("late", 100), await spend("taken"), await spend("revoked", 50, "u")]).not.toContain(true);
    expect(await Promise.all(["a", "b", "c"].map((id) => spend(id)))).toEqual([true, true, false]);
    expect((await store.keys()).map(({ id }) => id).sort()).toEqual(["a", "b", "taken"]);
    expect(await store.joinTokens()).toEqual([
      { ...token, uses: 2 },
      { ...token, id: "u", revokedAt: 2 },
    ]);
    expect([await store.hasTokenUse(use("a")), await store.hasTokenUse(use("c"))]).toEqual([true, false]);
    await store.write([{ op: "deleteToken", id: "t" }]);
    expect([await store.joinToken("t"), await store.hasTokenUse(use("a"))]).toEqual([undefined, false]);
  });

  test("a minion's last state run is stored with its return, outlasts the job, and goes with its key", async () => {
    const states = { total: 3, failed: 1, changed: 1, pending: 0, isDryRun: false };
    const ran = (index, counts) => {
      const change = returned(index, bytes("x"), { at: 1000 + index });
      return { ...change, host: { ...change.host, states: counts } };
    };
    await store.write([addJob(1), ran(1, { ...states, total: 9 }), addJob(2), ran(2, states)]);
    // Neither a repeat of a return nor another kind of job takes its place.
    await store.write([ran(1, { ...states, total: 8 }), ...finishedJob(3, bytes("pong"))]);
    expect(await store.hosts(jidOf(2), "web1")).toMatchObject([{ states }]);
    expect(await store.hosts(jidOf(2), "web2")).toEqual([]);
    await pruneAll(store, { bytesMax: 1 });
    await store.close();
    store = await backend.open();
    expect(await store.lastRuns(["web2", "web1"])).toEqual([{ minion: "web1", jid: jidOf(2), at: 1002, ...states }]);
    await store.write([{ op: "forgetMinion", id: "web1", cause: "", at: 1 }]);
    expect(await store.lastRuns(["web1"])).toEqual([]);
  });

  test("tallies count the hosts that are asked for, and meet every condition", async () => {
    const ended = (minion, retcode) => ({ ...host(minion, "returned", 2000), retcode });
    const withJob = (change, fields) => ({ ...change, job: { ...change.job, ...fields } });
    await store.write([
      addJob(1, { hosts: [ended("web1", 0), ended("web2", 0), ended("db1", 2), host("db2", "running", 3000)] }),
      withJob(addJob(2, { hosts: [host("db1", "offline")] }), { lineage: [jidOf(1)], target: ["DB1"] }),
      withJob(addJob(3), { origin: { kind: "schedule", name: "nightly" }, fun: "cmd.run" }),
    ]);
    const tallies = async (query) => (await store.tallies({ limit: 10, ...query })).tallies;
    expect(await tallies({ jids: [jidOf(1)] })).toEqual([
      { job: addJob(1).job, call: addJob(1).call, counts: { ok: 2, failed: 1, running: 1 }, changedAt: 3000 },
    ]);
    expect((await tallies({ among: ["web2"] })).map(({ counts, changedAt }) => [counts, changedAt])).toEqual([
      [{ ok: 1 }, 2000],
    ]);
    for (const [query, expected] of [
      [{}, [3, 2, 1]],
      [{ before: jidOf(3), limit: 1 }, [2]],
      [{ parents: [jidOf(1)] }, [2]],
      [{ jids: [] }, []],
      [{ text: "CMD." }, [3]],
      [{ text: "db1" }, [2]],
      [{ text: "%" }, []],
      [{ origin: "user" }, [2, 1]],
      [{ origin: "schedule", host: "web1" }, [3]],
      [{ host: "db1" }, [2, 1]],
      [{ isFailed: true }, [2, 1]],
      [{ isFailed: true, among: ["web1", "db2"] }, []],
    ])
      expect([query, (await tallies(query)).map(({ job }) => Number(job.jid))]).toEqual([query, expected]);
  });

  test("pages of tallies miss no job and repeat none, however few match", async () => {
    const indexes = Array.from({ length: 1500 }, (_, index) => 1500 - index);
    await store.write(indexes.map((index) => addJob(index, { hosts: [host(`web${index % 499}`)] })));
    for (const query of [{ limit: 170 }, { limit: 2, host: "web3" }]) {
      const found = [];
      let before: string | undefined;
      do {
        const page = await store.tallies({ ...query, before });
        found.push(...page.tallies.map(({ job }) => Number(job.jid)));
        before = page.next;
      } while (before !== undefined);
      expect(found).toEqual(indexes.filter((index) => !query.host || index % 499 === 3));
    }
  });

  test("a write whose last change fails leaves none of its changes", async () => {
    await store.write([addJob(1)]);
    await expect(store.write([putKey("web1"), addJob(2), addJob(1)])).rejects.toThrow("cannot write to its store");
    expect(await store.keys()).toEqual([]);
    expect(await jidsIn(store)).toEqual([jidOf(1)]);
  });

  test("of writes made together, one that fails costs the others nothing, and they keep their order", async () => {
    const writes = [[addJob(1)], [putKey("web1"), addJob(1)], [returned(1, bytes("done"))], [addJob(2)]];
    const settling = Promise.allSettled(writes.map((changes) => store.write(changes)));
    expect(store.writesWaiting()).toBe(4);
    expect((await settling).map(({ status }) => status)).toEqual(["fulfilled", "rejected", "fulfilled", "fulfilled"]);
    expect(store.writesWaiting()).toBe(0);
    expect(await store.keys()).toEqual([]);
    expect(await store.body(jidOf(1), "web1")).toEqual(bytes("done"));
    expect(await store.openJids()).toEqual([jidOf(2)]);
  });

  test("the first final status stands, with its body, whatever follows", async () => {
    await store.write([addJob(1, { hosts: [host("web1"), host("web2")] })]);
    await Promise.all(["first", "second"].map((text) => store.write([returned(1, bytes(text))])));
    await store.write([
      { op: "updateHost", jid: jidOf(1), host: host("web1", "running") },
      returned(1, bytes("third")),
    ]);
    expect(await store.body(jidOf(1), "web1")).toEqual(bytes("first"));
    expect(await store.hosts(jidOf(1))).toMatchObject([{ status: "returned" }, { status: "sent" }]);
  });

  test("a return for a job or a host that the store does not have is not kept", async () => {
    await store.write([addJob(1), returned(1, bytes("x"), { minion: "other" }), returned(2, bytes("x"))]);
    expect(await store.body(jidOf(1), "other")).toBeUndefined();
    expect(await store.body(jidOf(2), "web1")).toBeUndefined();
    expect(await store.hosts(jidOf(1))).toHaveLength(1);
  });

  test("returns of any size that are written together keep their own bytes, and are read ahead in order", async () => {
    const bodies = [10, 20_000, 300_000, 3_000_000, 30_000, 2_000_000, 5].map((size, n) =>
      new Uint8Array(size).fill(n),
    );
    const minions = bodies.map((_, n) => `web${n}`);
    await store.write([{ ...addJob(1), hosts: minions.map((minion) => ({ ...addJob(1).hosts[0], minion })) }]);
    await Promise.all(minions.map((minion, n) => store.write([returned(1, bodies[n], { minion })])));
    for (const [n, minion] of minions.entries()) expect(await store.body(jidOf(1), minion)).toEqual(bodies[n]);
    expect(await store.firstBodies(jidOf(1), ["web1", "other", "web0", "web2", "web6"])).toEqual(
      new Map([1, 0, 2].map((n) => [minions[n], bodies[n]])),
    );
  });

  test("a request id names one job", async () => {
    const [first, second] = [addJob(1), addJob(2)];
    await store.write([first]);
    await expect(
      store.write([{ ...second, job: { ...second.job, requestId: first.job.requestId } }]),
    ).rejects.toThrow();
    expect(await store.jidOfRequest(first.job.requestId)).toBe(jidOf(1));
    expect(await store.jidOfRequest("another")).toBeUndefined();
  });

  test("everything is there after reopening, also a write that was under way at the close", async () => {
    const times = { sentAt: 1_800_000_000_001, startedAt: 1_800_000_000_002, changedAt: 1_800_000_000_003 };
    const result = { retcode: -1, success: false, outputter: "highstate", hasBody: true };
    const record = { minion: "wéb", status: "returned", cause: "why", journalId: "j", pid: 7, ...times, ...result };
    const waiting = { ...host("x", "queued"), wait: "batch", hasBody: false };
    const added = addJob(1, { hosts: [host("wéb"), waiting] });
    const job = { ...added.job, isCancelled: true, target: ["a", "b"], batch: { sizes: [1, 2], waitMs: 0 } };
    const body = Uint8Array.from({ length: 300_000 }, (_, index) => index);
    await store.write([added, { op: "updateJob", job }, { op: "updateHost", jid: job.jid, host: record, body }]);
    await Promise.all([store.write([putKey("web1")]), store.close()]);
    await expect(store.write([putKey("late")])).rejects.toThrow("closed");

    store = await backend.open();
    expect(await store.job(job.jid)).toEqual({ job, call: added.call });
    expect(await store.hosts(job.jid)).toEqual([record, waiting]);
    expect(await store.body(job.jid, "wéb")).toEqual(body);
    expect(await store.keys()).toEqual([putKey("web1").key]);
  });

  test("an id has one key and one denied key", async () => {
    const denied = putKey("web1", "denied", "another");
    await store.write([putKey("web1", "pending"), denied, putKey("web1")]);
    expect(await store.keys()).toEqual([putKey("web1").key, denied.key]);
    await store.write([{ op: "deleteKey", key: denied.key }]);
    expect(await store.keys()).toEqual([putKey("web1").key]);
  });

  test("a minion's fields are kept apart, and forgetting it cancels only its unfinished jobs", async () => {
    const fields = { presence: { isConnected: true }, grains: bytes("g"), labels: bytes("l") };
    for (const [name, value] of Object.entries(fields))
      await store.write([{ op: "putMinion", id: "web1", [name]: value }]);
    expect(await store.minions()).toEqual([{ id: "web1", ...fields }]);
    await store.write([...finishedJob(1, bytes("x")), addJob(2, { hosts: [host("web1"), host("web2")] })]);
    await store.write([{ op: "forgetMinion", id: "web1", cause: "Gone.", at: 2000 }]);
    expect(await store.minions()).toEqual([]);
    expect(await store.hosts(jidOf(1))).toMatchObject([{ status: "returned" }]);
    expect(await store.hosts(jidOf(2))).toMatchObject([{ status: "cancelled", cause: "Gone." }, { status: "sent" }]);
  });

  test("grains can be deleted without the minion's other fields", async () => {
    const kept = { id: "web1", presence: { isConnected: true }, labels: bytes("l") };
    await store.write([{ op: "putMinion", ...kept, grains: bytes("g") }]);
    await store.write(["web1", "unknown"].map((id) => ({ op: "deleteGrains", id })));
    expect(await store.minions()).toEqual([kept]);
  });

  test("the mine has one entry for a minion and function, until it is deleted or the minion forgotten", async () => {
    const entry = (minion, fun, text = "old", readers = "") => ({ minion, fun, readers, data: bytes(text) });
    const minions = ["web2", "wéb", "web1"];
    const listed = async (funs?) => (await store.mineHeads(minions, funs)).map(({ minion, fun }) => `${minion} ${fun}`);
    const newer = entry("web1", "a", "newer", '["db*","glob"]');
    const entries = [...minions.flatMap((minion) => [entry(minion, "b"), entry(minion, "a")]), newer];
    await store.write(entries.map((entry) => ({ op: "putMine", entry })));
    await store.close();

    store = await backend.open();
    expect(await listed(["b", "none"])).toEqual(["web2 b", "wéb b", "web1 b"]);
    expect(await listed([])).toEqual([]);
    expect(await store.mineHeads(["web1"], ["a"])).toEqual([{ ...newer, data: undefined, bytes: 5 }]);
    const keys = [entry("web2", "b"), entry("none", "a"), newer].map(({ minion, fun }) => ({ minion, fun }));
    expect(await store.mineEntries(keys)).toEqual([entry("web2", "b"), newer]);
    await store.write([
      { op: "deleteMine", minion: "web1", fun: "a" },
      { op: "deleteMine", minion: "web2" },
    ]);
    expect(await listed()).toEqual(["wéb a", "wéb b", "web1 b"]);
    await store.write([{ op: "forgetMinion", id: "wéb", cause: "Gone.", at: 2000 }]);
    expect(await listed()).toEqual(["web1 b"]);
  });

  test("a job's children are those that it started itself, oldest first", async () => {
    const startedBy = (index, ...lineage) => {
      const added = addJob(index);
      return { ...added, job: { ...added.job, lineage: lineage.map(jidOf) } };
    };
    await store.write([addJob(1), startedBy(4, 1), startedBy(2, 1), startedBy(3, 1, 2)]);
    expect(await store.childJids(jidOf(1))).toEqual([2, 4].map(jidOf));
    expect(await store.childJids(jidOf(2))).toEqual([jidOf(3)]);
    expect(await store.childJids(jidOf(3))).toEqual([]);
  });

  test("events keep their order until they are deleted, and no number is given twice", async () => {
    const event = (tag) => ({ tag, chainMark: tag.length, data: bytes(tag) });
    await store.write(["a", "bb", "ccc"].map((tag) => ({ op: "addEvent", event: event(tag) })));
    const [first, second, third] = await store.events(0, 10);
    expect([first, second, third]).toMatchObject(["a", "bb", "ccc"].map(event));
    expect(await store.events(first.number, 1)).toEqual([second]);
    await store.write([second, third, third].map(({ number }) => ({ op: "deleteEvent", number })));
    await store.close();

    store = await backend.open();
    await store.write([{ op: "addEvent", event: event("d") }]);
    expect(await store.events(0, 10)).toMatchObject([first, event("d")]);
    expect(await store.events(third.number, 10)).toMatchObject([event("d")]);
  });

  test("a page of events is cut short by large ones, and never to nothing", async () => {
    const event = { tag: "large", chainMark: 0, data: new Uint8Array(5_000_000) };
    await store.write([event, event].map((event) => ({ op: "addEvent", event })));
    const page = await store.events(0, 10);
    expect(page).toHaveLength(1);
    expect(await store.events(page[0].number, 10)).toHaveLength(1);
  });

  test("pages give every job once, newest first, and are cut short by large arguments", async () => {
    const indexes = Array.from({ length: 25 }, (_, index) => 25 - index);
    await store.write(indexes.map((index) => addJob(index, { call: new Uint8Array(index > 22 ? 5_000_000 : 1) })));
    const pages = [];
    for (let page = await store.jobs({ limit: 10 }); page.length > 0; ) {
      pages.push(page.map(({ job }) => job.jid));
      page = await store.jobs({ limit: 10, before: page.at(-1).job.jid });
    }
    expect(pages.flat()).toEqual(indexes.map(jidOf));
    expect(pages.map((page) => page.length)).toEqual([1, 1, 1, 10, 10, 2]);
  });

  test("age removes finished jobs, counted from their last return, and never an unfinished one", async () => {
    await store.write([
      addJob(1),
      ...finishedJob(2, bytes("old")),
      addJob(3),
      returned(3, bytes("late"), { at: 9000 }),
    ]);
    await store.write([...finishedJob(4, bytes("old")), ...finishedJob(5, bytes("new"), 9000)]);
    expect(await pruneAll(store, { finishedBefore: 5000 })).toBe(2);
    expect(await jidsIn(store)).toEqual([5, 3, 1].map(jidOf));
    expect(await store.hosts(jidOf(2))).toEqual([]);
    expect(await store.body(jidOf(2), "web1")).toBeUndefined();
  });

  test("size removes the oldest finished jobs, no more than it must, and never an unfinished one", async () => {
    await store.write([addJob(0)]);
    for (let index = 1; index <= 20; index++) await store.write(finishedJob(index, new Uint8Array(500_000)));
    await pruneAll(store, { bytesMax: 2_990_000 });
    expect(await store.sizeBytes()).toBeLessThanOrEqual(2_990_000);
    expect(await jidsIn(store)).toEqual([20, 19, 18, 17, 16, 0].map(jidOf));
    await pruneAll(store, { bytesMax: 1 });
    expect(await jidsIn(store)).toEqual([jidOf(0)]);
  });
}
