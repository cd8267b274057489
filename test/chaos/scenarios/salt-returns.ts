// With an event listener frozen, 1,000 returns of 284 kB from Salt minions are all stored, and the master stays small.
import assert from "node:assert/strict";
import { encode } from "../../../src/value/codec.ts";
import { dict } from "../../../src/value/value.ts";
import { packed, SaltClient } from "../../bridge/client.ts";
import { bridgeSettings } from "../../bridge/salt.ts";
import { Fleet, until } from "../../support/fleet.ts";
import { dropOf, frozenListener } from "../../support/listener.ts";
import {
  MB,
  megabytes,
  names,
  Operator,
  repeat,
  residentBytes,
  secondsSince,
  timeDuring,
  watchGrowth,
} from "../load.ts";

/** The return of a run of 1,023 states. */
function stateReturn() {
  const result = (name, at) => dict({ name, changes: dict(), result: true, comment: "x".repeat(168), __run_num__: at });
  return encode(
    new Map(
      names("/srv/f", 1023).map((name, at) => [
        `file_|-${name}_|-${name}_|-managed`,
        result(name, at).set("__sls__", "site"),
      ]),
    ),
  );
}

export default async ({ isShort }) => {
  const [hosts, jobs] = isShort ? [20, 3] : [250, 4];
  const body = stateReturn();
  assert(body.length >= 284_000, `The return has only ${body.length} bytes.`);
  const master = bridgeSettings();
  await using fleet = await Fleet.start({ master });
  await using client = new SaltClient(fleet, master);
  const kept = await client.keep(packed(Buffer.from(body).toString("hex")));
  await repeat(hosts, 50, (index) => client.join(`old${index}`, { answer: () => kept }));
  using operator = await Operator.of(fleet);
  const listener = await frozenListener(fleet);

  const before = residentBytes(fleet.master.process);
  const growth = watchGrowth(fleet.master.process);
  const start = performance.now();
  const jids = [];
  async function flood() {
    await repeat(jobs, jobs, async () => jids.push(await operator.submit("old*", "state.apply")));
    const isOver = async () =>
      (await operator.call("jobs.open", undefined)).result.every(({ job }) => !jids.includes(job.jid));
    await until("the returns", () => Bun.sleep(250).then(isOver), 600_000);
  }
  const pings = await timeDuring(flood, () => fleet.run("web1", "test.ping"));
  const grownBytes = growth();
  console.log(`${hosts * jobs} returns of ${body.length} bytes in ${secondsSince(start)}.`);
  console.log(`The master grew from ${megabytes(before)} by ${megabytes(grownBytes)} at most.`);
  console.log(`Pings: ${pings.text}. The listener was dropped for ${await dropOf(fleet, listener)}.`);

  let counted = 0;
  for (const jid of jids) {
    const isWhole = ({ bytes }) => bytes === body.length;
    const whole = (await operator.outcomes(jid)).filter(isWhole);
    assert.equal(whole.length, hosts);
    counted += whole.filter(({ states }) => states?.total === 1023).length;
  }
  console.log(`All were read back, and ${counted} had their states counted.`);
  if (isShort) return;
  assert(grownBytes < 192 * MB, "The master grew by 192 MB or more.");
  assert(pings.addedMs < 500, "Pings were slow.");
};
