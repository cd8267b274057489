// Random histories of a store, and all that can be read from one.
import { FINAL_STATUSES, OPEN_STATUSES } from "../../src/store/records.ts";
import { randomText, seededRandom } from "../support/random.ts";
import { addJob, jidOf } from "./samples.ts";

const IDS = ["web1", "web2", "Web3", "db-é", "db_1"];
const TOKENS = ["t1", "t2", "t3"];
const FUNS = ["a.b", "B.c", "日本.x"];
/** What PostgreSQL's text cannot hold, and what looks like its escapes. */
const AWKWARD = ["", "", "\0", "a\ud800", "\udc00b", "\\u0000", "\\\0", "\\ud800"];

/** Each item is one write. Some are refused, such as a second job with one jid. */
export function randomHistory(seed, length) {
  const random = seededRandom(seed);
  const { pick, below, chance } = random;
  const text = () => randomText(random) + pick(AWKWARD);
  const bytes = () => Uint8Array.from({ length: pick([0, 1, 9, 3000]) }, () => below(256));
  const maybe = (make) => (chance(0.5) ? make() : undefined);
  let [now, jobs] = [1_700_000_000_000, 0];
  const states = () => ({ total: below(9), failed: below(2), changed: below(3), pending: 0, isDryRun: chance(0.5) });
  const host = (minion, status) => ({
    minion,
    status,
    cause: text(),
    changedAt: now,
    wait: maybe(() => "batch"),
    sentAt: maybe(() => now - 5),
    journalId: maybe(text),
    startedAt: maybe(() => now - 2),
    pid: maybe(() => below(70_000)),
    ...(status === "returned" && { retcode: pick([0, 1, -9]), success: chance(0.5), outputter: maybe(text) }),
  });
  const job = (index) => ({
    ...addJob(index, { createdAt: now }).job,
    fun: text(),
    user: text(),
    target: chance(0.5) ? text() : [text(), text()],
    origin: maybe(() => ({ kind: pick(["schedule", "peer"]), name: text() })),
    lineage: maybe(() => [jidOf(below(jobs + 1))]),
  });
  const key = () => ({ id: pick(IDS), state: pick(["accepted", "pending", "denied"]), publicKey: pick(["k1", "k2"]) });
  const made = [];
  const makers = {
    putKey: () => ({ key: { ...key(), ...maybe(() => ({ saltKey: "-----\nx\n" })) } }),
    deleteKey: () => ({ key: key() }),
    putMinion: () => ({
      id: pick(IDS),
      presence: maybe(() => ({ isConnected: chance(0.5), lastSeenAt: now, closeReason: text(), cloneMarks: ["m"] })),
      grains: maybe(bytes),
      labels: maybe(bytes),
    }),
    deleteGrains: () => ({ id: pick(IDS) }),
    forgetMinion: () => ({ id: pick(IDS), cause: text(), at: now }),
    putMine: () => ({ entry: { minion: pick(IDS), fun: pick(FUNS), readers: JSON.stringify(text()), data: bytes() } }),
    deleteMine: () => ({ minion: pick(IDS), fun: maybe(() => pick(FUNS)) }),
    addJob() {
      const index = chance(0.05) ? below(jobs) : jobs++;
      made[index] ??= job(index);
      const hosts = IDS.filter((_, at) => at === 0 || chance(0.6)).map((id) =>
        host(id, pick(["queued", "sent", "offline"])),
      );
      return { job: made[index], call: bytes(), hosts };
    },
    updateJob: () => ({ job: { ...(pick(made) ?? job(0)), haltCause: text() } }),
    updateHost() {
      const status = pick([...OPEN_STATUSES, ...FINAL_STATUSES, "returned", "returned", "returned"]);
      const outcome = status === "returned" && { hasBody: true, states: maybe(states) };
      return {
        jid: jidOf(jobs - 1 - below(3)),
        host: { ...host(pick(IDS), status), ...outcome },
        body: outcome ? bytes() : undefined,
      };
    },
    addEvent: () => ({ event: { tag: text(), chainMark: below(2 ** 40), data: bytes() } }),
    addToken: () => ({
      token: {
        id: pick(TOKENS),
        createdAt: now,
        expiresAt: now + 500,
        usesMax: 3,
        uses: 0,
        pattern: text(),
        labels: bytes(),
      },
    }),
    spendToken: () => ({ use: { token: pick(TOKENS), minion: pick(IDS), publicKey: "k1" }, at: now }),
    revokeToken: () => ({ id: pick(TOKENS), at: now }),
    deleteToken: () => ({ id: pick(TOKENS) }),
    addLogin() {
      const who = { eauth: "file", user: pick(["ann", "b\0b"]), groups: [text()], kind: pick(["session", "api"]) };
      return {
        login: { ...who, id: `l${below(20)}`, createdAt: now, expiresAt: maybe(() => now + 90) },
        sessionsMax: 2,
      };
    },
    deleteLogin: () => ({ id: `l${below(20)}` }),
  };
  const ops = [...Object.keys(makers), "addJob", "spendToken", "putKey", "putMine", ...Array(8).fill("updateHost")];
  const change = () => {
    now++;
    const op = pick(ops);
    return { op, ...makers[op]() };
  };
  return Array.from({ length }, () => Array.from({ length: 1 + below(4) }, change));
}

/** Whether each write held. Ten are made at a time, so that they share commits. */
export async function play(store, history) {
  const held = [];
  for (let at = 0; at < history.length; at += 10) {
    const results = await Promise.allSettled(history.slice(at, at + 10).map((changes) => store.write(changes)));
    held.push(...results.map(({ status }) => status === "fulfilled"));
  }
  return held;
}

const byId = (a, b) => (`${a.id} ${a.state}` < `${b.id} ${b.state}` ? -1 : 1);

/** Jobs and logins keep every text as it is. Elsewhere, PostgreSQL has U+FFFD for what it cannot hold. */
export async function contentsOf(store) {
  const jobs = await store.jobs({ limit: 1000 });
  const hosts = await Promise.all(jobs.map(({ job }) => store.hosts(job.jid)));
  const uses = TOKENS.flatMap((token) => IDS.map((minion) => store.hasTokenUse({ token, minion, publicKey: "k1" })));
  const queries = [
    {},
    { isFailed: true },
    { host: "web2" },
    { origin: "peer" },
    { text: "WEB1" },
    { text: "日本" },
    { among: ["db_1"] },
  ];
  const tallied = async (query) => {
    const all = [];
    for (let before = "a"; before !== undefined; ) {
      const { tallies, next } = await store.tallies({ ...query, before, limit: 1000 });
      all.push(...tallies.map(({ job, counts, changedAt }) => [job.jid, counts, changedAt]));
      before = next;
    }
    return all;
  };
  const rest = {
    keys: (await store.keys()).sort(byId),
    minions: (await store.minions()).sort(byId),
    mine: await store.mineEntries(await store.mineHeads(IDS)),
    hosts,
    bodies: await Promise.all(jobs.flatMap(({ job }) => IDS.map((id) => store.body(job.jid, id)))),
    open: await store.openJids(),
    children: await Promise.all(jobs.map(({ job }) => store.childJids(job.jid))),
    requests: await Promise.all(jobs.map(({ job }) => store.jidOfRequest(job.requestId))),
    lastRuns: await store.lastRuns(IDS),
    // A write that is refused may use up a number.
    events: (await store.events(0, 1000)).map(({ number: _, ...event }) => event),
    tokens: await store.joinTokens(),
    uses: await Promise.all(uses),
    tallies: await Promise.all(queries.map(tallied)),
  };
  const storable = (text) => text.toWellFormed().replaceAll("\0", "\ufffd");
  return { ...plain(rest, storable), ...plain({ jobs, logins: await store.logins() }, (text) => text) };
}

function plain(value, ofText) {
  if (typeof value === "string") return ofText(value);
  if (value instanceof Uint8Array) return `${value.length} bytes: ${Bun.hash(value)}`;
  if (typeof value !== "object" || value === null) return value;
  if (Array.isArray(value)) return value.map((item) => plain(item, ofText));
  return Object.fromEntries(Object.entries(value).map(([name, item]) => [name, plain(item, ofText)]));
}
