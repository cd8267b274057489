// What a Salt minion's link makes of its answers over time, under a simulated clock.
import { expect, test } from "bun:test";
import { limits } from "../../src/config/limits.ts";
import { SaltLink } from "../../src/master/bridge/salt-link.ts";
import { encode } from "../../src/value/codec.ts";
import { dict } from "../../src/value/value.ts";
import { Process, World } from "../simulation/world.ts";

const JID = "20300101000000000000";
const RUNS = dict({ pid: 7 });

/** `says` gives the answer to `saltutil.find_job`, or undefined for none. */
function scene({ says, isReady = true, daemonPid = 1, multiprocessing = true, job = {} }) {
  const world = new World(1);
  const now = () => world.now;
  const seen = { world, job, isReady, published: [], record: {}, outcome: undefined, endedAt: undefined };
  const board = {
    jobs: new Map([[JID, { job, call: encode(dict({ arg: [] })), hosts: new Map([["old", seen]]) }]]),
    jobOf: () => (seen.outcome ? undefined : job),
    onReceipt: () => (seen.record.startedAt ??= world.now),
    onOutcome: (_id, _jid, outcome) => Object.assign(seen, { outcome, endedAt: world.now }),
  };
  const unsent = new Map();
  seen.connect = () => {
    seen.link?.close();
    const publish = ({ jid, fun }) => {
      seen.published.push(fun);
      const answer = fun === "saltutil.find_job" ? says(seen) : fun === "config.get" ? multiprocessing : undefined;
      if (answer !== undefined) world.after(50, () => seen.link.takeAnswer(jid, encode(answer)));
    };
    const clock = new Process(world, now, now);
    const minion = { publish, isReady: () => seen.isReady, daemonPid: () => daemonPid };
    seen.link = new SaltLink({ id: "old", board, clock, unsent, ...minion });
  };
  seen.pass = (ms) => {
    let isOver = false;
    world.after(ms, () => (isOver = true));
    return world.runUntil(() => isOver, Infinity);
  };
  seen.cancel = () => {
    job.isCancelled = true;
    seen.link.send({ type: "cancel", jid: JID });
  };
  seen.sent = () => seen.published.filter((fun) => !["saltutil.find_job", "config.get"].includes(fun));
  seen.connect();
  seen.link.send({ type: "job", jid: JID, fun: "cmd.run", user: "root", deliverByMs: limits.deliverMs });
  return seen;
}

test("a job that is slow to start is still confirmed within seconds, and then asked after seldom", async () => {
  const seen = scene({ says: ({ world }) => (world.now > 3500 ? RUNS : dict()) });
  await seen.pass(600_000);
  expect(seen.record.startedAt).toBeLessThan(5000);
  expect(seen.published.length).toBeLessThan(70);
  expect([seen.sent(), seen.outcome]).toEqual([["cmd.run"], undefined]);
});

test.each([
  ["vanishes", ({ world }) => (world.now < 5000 ? RUNS : dict()), "The job started"],
  ["was never seen", () => dict(), "It never got the job"],
])("a job that %s has died once no return can be on its way", async (_, says, cause) => {
  const seen = scene({ says });
  await seen.pass(600_000);
  expect(seen.outcome).toMatchObject({ status: "died", cause: expect.stringContaining(cause) });
  expect(seen.outcome.cause).toContain("the outcome is unknown");
  expect(seen.endedAt).toBeWithin(limits.saltReturnMsMax, limits.saltReturnMsMax + 2 * limits.saltFindJobMs);
  expect(seen.sent()).toEqual(["cmd.run"]);
});

test.each([
  ["silence", undefined],
  ["an error", "ERROR executing 'saltutil.find_job': blackout"],
])("%s says nothing of a job", async (_, answer) => {
  const seen = scene({ says: () => answer });
  await seen.pass(600_000);
  expect([seen.outcome, seen.record.startedAt]).toEqual([undefined, undefined]);
  expect(seen.published.length).toBeGreaterThan(10);
});

test("a cancelled job that ignores SIGTERM is killed", async () => {
  const seen = scene({ says: ({ published }) => (published.includes("saltutil.kill_job") ? dict() : RUNS) });
  seen.cancel();
  await seen.pass(10_000);
  expect(seen.sent()).toEqual(["cmd.run", "saltutil.term_job", "saltutil.kill_job"]);
  expect(seen.outcome.status).toBe("cancelled");
});

test("a cancelled job that starts late is ended then, and one that is never seen is not called cancelled", async () => {
  const isRunning = ({ world, published }) => world.now > 20_000 && !published.includes("saltutil.term_job");
  const [late, unseen] = [scene({ says: (seen) => (isRunning(seen) ? RUNS : dict()) }), scene({ says: () => dict() })];
  for (const seen of [late, unseen]) {
    seen.cancel();
    await seen.pass(100_000);
  }
  expect([late.sent(), late.outcome.status]).toEqual([["cmd.run", "saltutil.term_job"], "cancelled"]);
  expect(unseen.outcome.status).toBe("died");
});

test("a job that is a thread of its minion is sent no signal", async () => {
  const seen = scene({ says: () => RUNS, daemonPid: 7 });
  seen.cancel();
  await seen.pass(60_000);
  expect([seen.sent(), seen.outcome]).toEqual([["cmd.run"], undefined]);
});

test("a minion whose jobs are threads is not believed when it finds none", async () => {
  const seen = scene({ says: () => dict(), multiprocessing: false });
  await seen.pass(2 * limits.saltUnseenMsMax);
  expect(seen.outcome.status).toBe("died");
  expect(seen.endedAt).toBeGreaterThan(limits.saltUnseenMsMax);
});

test("a job that is held back goes down the next link, once", async () => {
  const seen = scene({ says: () => RUNS, isReady: false });
  await seen.pass(5000);
  expect(seen.published).toEqual([]);
  seen.isReady = true;
  for (const _ of [1, 2]) {
    seen.connect();
    seen.link.inquire(JID);
  }
  expect(seen.sent()).toEqual(["cmd.run"]);
});

test.each([
  ["expired", {}, (seen) => seen.pass(limits.deliverMs + 1000)],
  ["cancelled", {}, (seen) => seen.cancel()],
  ["skipped", { batch: {} }, (seen) => seen.link.inquire(JID)],
])("a job that is held back can end as %s, and is then never sent", async (status, job, act) => {
  const seen = scene({ says: () => RUNS, isReady: false, job });
  await act(seen);
  seen.isReady = true;
  seen.link.resume();
  await seen.pass(60_000);
  expect([seen.outcome.status, seen.published]).toEqual([status, []]);
});
