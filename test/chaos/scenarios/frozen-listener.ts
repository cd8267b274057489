// With an event listener frozen, 3,000 returns of 284 kB are all stored, pings stay quick and the master stays small.
import assert from "node:assert/strict";
import { Fleet, until } from "../../support/fleet.ts";
import { dropOf, frozenListener } from "../../support/listener.ts";
import { returnOfSize } from "../../support/peer.ts";
import { Crowd, MB, megabytes, names, Operator, repeat, secondsSince, timeDuring, watchGrowth } from "../load.ts";

export default async ({ isShort }) => {
  const [hosts, jobs] = isShort ? [20, 3] : [300, 10];
  const body = returnOfSize(284_000);
  await using fleet = await Fleet.start();
  using _crowd = await Crowd.join(fleet, names("light", hosts), () => body);
  using operator = await Operator.of(fleet);
  const listener = await frozenListener(fleet);

  const growth = watchGrowth(fleet.master.process);
  const start = performance.now();
  const jids = [];
  async function flood() {
    await repeat(jobs, jobs, async () => jids.push(await operator.submit("light*", "state.apply")));
    const isOver = async () =>
      (await operator.call("jobs.open", undefined)).result.every(({ job }) => !jids.includes(job.jid));
    // Seldom, since each look lists every host.
    await until("the returns", () => Bun.sleep(500).then(isOver), 600_000);
  }
  const pings = await timeDuring(flood, () => fleet.run("web1", "test.ping"));
  console.log(`${hosts * jobs} returns in ${secondsSince(start)}; the master grew by ${megabytes(growth())} at most.`);
  console.log(`Pings: ${pings.text}. The listener was dropped for ${await dropOf(fleet, listener)}.`);

  for (const jid of jids) {
    const whole = (await operator.outcomes(jid)).filter(({ bytes }) => bytes === body.length);
    assert.equal(whole.length, hosts);
  }
  console.log(`All were read back; by then the master had grown by ${megabytes(growth())} at most.`);
  if (isShort) return;
  assert(growth() < 64 * MB, "The master grew by 64 MB or more.");
  assert(pings.addedMs < 500, "Pings were slow.");
};
