// 10,000 jobs go to 100 live and 900 absent minions. Memory and descriptors stay at their warmed-up level.
import assert from "node:assert/strict";
import { Fleet } from "../../support/fleet.ts";
import { newKeyPair, offerKey } from "../../support/peer.ts";
import {
  Crowd,
  descriptorCount,
  median,
  megabytes,
  names,
  Operator,
  repeat,
  residentBytes,
  secondsSince,
} from "../load.ts";

const REAL_MINIONS = ["web1", "web2"];
/** The rest are pings, which a real minion answers without a process. */
const COMMAND_EVERY = 10;

export default async ({ isShort, jobs = isShort ? 50 : 10_000 }) => {
  const [live, absent] = isShort ? [5, 45] : [100, 900];
  await using fleet = await Fleet.start({ minions: REAL_MINIONS });
  using _crowd = await Crowd.join(fleet, names("light", live - REAL_MINIONS.length));
  await repeat(absent, 50, (index) => offerKey(fleet.ports, `absent${index}`, newKeyPair().publicKey));
  using operator = await Operator.of(fleet);
  const daemons = [fleet.master, ...fleet.minions.values()];

  /** Memory rises and falls with each collection, so its level is the median over a fifth of the jobs. */
  async function runFifth() {
    const samples = daemons.map(() => ({ bytes: [], descriptors: [] }));
    await repeat(jobs / 5, 4, async (index) => {
      const words = index % COMMAND_EVERY === 0 ? ["cmd.run", "true"] : ["test.ping"];
      assert.deepEqual(await operator.run("*", ...words), { returned: live, offline: absent });
      for (const [at, { process }] of daemons.entries()) {
        samples[at].bytes.push(residentBytes(process));
        samples[at].descriptors.push(descriptorCount(process));
      }
    });
    return samples.map(({ bytes, descriptors }) => ({ bytes: median(bytes), descriptors: Math.min(...descriptors) }));
  }

  const start = performance.now();
  const levels = [];
  console.log(`${live} live and ${absent} absent minions. Memory and descriptors:`);
  while (levels.length < 5) {
    const level = await runFifth();
    levels.push(level);
    const figures = daemons.map(({ name }, at) => `${name} ${megabytes(level[at].bytes)}, ${level[at].descriptors}`);
    console.log(`${(levels.length * jobs) / 5} jobs in ${secondsSince(start)}: ${figures.join("; ")}.`);
  }
  assert.equal((await fleet.master.status()).unfinished_jobs, 0);
  if (isShort) return;
  // The first fifth is the warming up.
  for (const [at, { name }] of daemons.entries())
    for (const what of ["bytes", "descriptors"])
      assert(levels[4][at][what] <= 1.1 * levels[1][at][what], `The ${what} of ${name} grew by over 10%.`);
};
