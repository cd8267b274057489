// What the store and the spool keep, and for how long.
import { expect, test } from "bun:test";
import { existsSync, readdirSync, statSync, utimesSync, writeFileSync } from "node:fs";
import { Fleet, until } from "../support/fleet.ts";
import { returnOfSize, TestMaster, TestMinion } from "../support/peer.ts";

const listed = async (fleet) => Object.keys(await fleet.runner("jobs.list_jobs")).sort();

test("a finished job goes after keep_jobs_seconds, and an unfinished one stays", async () => {
  await using fleet = await Fleet.start({ minions: [], master: { keep_jobs_seconds: 1 } });
  using _minion = await TestMinion.join(fleet.ports, "web1", {
    answer: ({ fun }) => (fun === "test.ping" ? returnOfSize(1) : undefined),
  });
  const unfinished = await fleet.submit("web1", "test.sleep", "600");
  const finished = await fleet.submit("web1", "test.ping");
  await until("the finished job to go", async () => !(await listed(fleet)).includes(finished));
  expect(await listed(fleet)).toEqual([unfinished]);
  await expect(fleet.runner("jobs.status", finished)).rejects.toThrow("keep_jobs_seconds");
});

test("the oldest jobs go while the store is over keep_jobs_bytes", async () => {
  await using fleet = await Fleet.start({ minions: [], master: { keep_jobs_seconds: 0, keep_jobs_bytes: 2_500_000 } });
  using minion = await TestMinion.join(fleet.ports, "web1", { answer: () => returnOfSize(1_000_000) });
  const jids = [];
  while (jids.length < 5) jids.push(await fleet.submit("web1", "test.ping"));
  await until("the returns to be stored", () => minion.all("ack").length === jids.length);
  await until("the store to shrink", async () => (await fleet.master.status()).store_bytes <= 2_500_000);
  expect(await listed(fleet)).toEqual(jids.slice(-2));
});

test("a reader that retention overtakes is told so, and not that hosts did not return", async () => {
  await using fleet = await Fleet.start({ minions: [], master: { keep_jobs_bytes: 1 } });
  using first = await TestMinion.join(fleet.ports, "web1", { answer: () => undefined });
  using second = await TestMinion.join(fleet.ports, "web2", { answer: () => undefined });
  using third = await TestMinion.join(fleet.ports, "web3", { answer: () => undefined });
  const reader = fleet.startRun("*", "test.ping");
  const { jid } = (await first.next("job")).message;
  await first.sendReturn(jid, returnOfSize(1));
  await until("the reader to follow the job", () => reader.stdout.includes("web1"));
  reader.signal("SIGSTOP");
  // One return fills the reader's socket, so the other waits for it in the store.
  for (const minion of [second, third]) await minion.sendReturn(jid, returnOfSize(2_000_000));
  await until("the job to go", async () => (await listed(fleet)).length === 0);
  reader.signal("SIGCONT");
  expect(await reader.finished).toMatchObject({ status: 1, stderr: expect.stringContaining("keep_jobs_bytes") });
});

test("no age removes an unsent return, but the memory of a finished job goes", async () => {
  await using fleet = await Fleet.start();
  const minion = fleet.minion("web1");
  const folder = `${minion.dataDir}/jobs`;
  const done = await fleet.submit("web1", "cmd.run", "true");
  await fleet.reaches(done, "web1", "returned");
  await until("the job's file to be emptied", () => statSync(`${folder}/${done}.job`).size === 0);
  const gate = fleet.scratch.path("gate");
  const unsent = await fleet.submit("web1", "cmd.run", `until test -e ${gate}; do sleep 0.05; done; echo kept`);
  await fleet.reaches(unsent, "web1", "running");
  await minion.stop();
  writeFileSync(gate, "");
  await until("the return to be spooled", () => existsSync(`${folder}/${unsent}.return`));
  const longAgo = new Date(Date.now() - 400 * 86_400_000);
  for (const name of readdirSync(folder)) utimesSync(`${folder}/${name}`, longAgo, longAgo);

  await minion.start();
  await fleet.reaches(unsent, "web1", "returned");
  expect(await fleet.runner("jobs.lookup_jid", unsent)).toEqual({ web1: "kept" });
  await until("only the newer memory to be left", () => readdirSync(folder).sort().join() === `${unsent}.job,id`);
});

test("past spool_bytes_max the minion refuses jobs, until its returns are acknowledged", async () => {
  await using fleet = await Fleet.start({ minions: [] });
  using master = new TestMaster();
  const minion = fleet.addMinion("web1", { ...master.ports, spool_bytes_max: 1000 });
  minion.spawn();
  const session = await master.nextSession();
  const [large, refused, later] = ["1", "2", "3"].map((digit) => digit.repeat(20));
  async function outcomeOf(jid) {
    await session.order(jid, "cmd.run", ["seq 1000"]);
    return (await session.next("outcome", (message) => message.jid === jid)).message;
  }
  expect(await outcomeOf(large)).toMatchObject({ status: "returned" });
  expect(await outcomeOf(refused)).toMatchObject({ status: "skipped", cause: expect.stringContaining("1000 bytes") });
  expect((await minion.status()).spool).toMatchObject({ unsent_returns: 2, oldest_jid: large });
  await session.send({ type: "ack", jid: large });
  expect(await outcomeOf(later)).toMatchObject({ status: "returned" });
});
