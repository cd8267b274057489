// 100,000 returns are stored under a limit of bytes and then of age. Both hold, and the store stays a few files.
import assert from "node:assert/strict";
import { readdirSync, statSync } from "node:fs";
import { Fleet, until } from "../../support/fleet.ts";
import { returnOfSize } from "../../support/peer.ts";
import { Crowd, MB, megabytes, names, Operator, repeat, secondsSince } from "../load.ts";

const HOSTS = 20;

export default async ({ isShort }) => {
  const [jobs, bytesMax] = isShort ? [100, 2 * MB] : [5000, 50 * MB];
  const body = returnOfSize(1500);
  await using fleet = await Fleet.start({
    minions: [],
    master: { keep_jobs_seconds: 3600, keep_jobs_bytes: bytesMax },
  });
  const { master } = fleet;
  using _crowd = await Crowd.join(fleet, names("light", HOSTS), () => body);
  using operator = await Operator.of(fleet);
  const files = () => readdirSync(master.dataDir, { recursive: true }).sort();
  const fileBytes = () => statSync(`${master.dataDir}/store.sqlite`).size;
  const newest = async () => (await operator.call("jobs.list", { limit: 50 })).result;

  const filesBefore = files();
  let start = performance.now();
  let largest = 0;
  await repeat(jobs, 8, async () => {
    assert.deepEqual(await operator.run("*", "test.ping"), { returned: HOSTS });
    largest = Math.max(largest, fileBytes());
  });
  console.log(`${jobs * HOSTS} returns in ${secondsSince(start)}, under a limit of ${megabytes(bytesMax)}.`);
  await until("the file to be within its limit", () => fileBytes() <= bytesMax);
  console.log(`The store's file took ${megabytes(largest)} at most, and ${megabytes(fileBytes())} at the end.`);
  assert.deepEqual(files(), filesBefore);

  start = performance.now();
  const listed = await newest();
  const listingMs = performance.now() - start;
  console.log(
    `It is ${filesBefore.length} files. The newest ${listed.length} jobs took ${listingMs.toFixed(1)} ms to list.`,
  );
  assert(listed.length > 0 && fileBytes() > bytesMax / 2, "More was removed than the limit asks.");

  await master.stop();
  operator[Symbol.dispose]();
  master.configure({ keep_jobs_seconds: 1 });
  await master.start();
  start = performance.now();
  await until("age to empty the store", async () => (await newest()).length === 0 && fileBytes() < MB);
  console.log(`With an age limit of 1 s, it was empty after ${secondsSince(start)}: ${megabytes(fileBytes())}.`);
  if (isShort) return;
  assert(listingMs < 100, "Listing was slow.");
  assert(largest < 1.2 * bytesMax, "The store went far over its limit.");
};
