// A gigabyte of events passes a listener that never reads. It is dropped, and the master stays small and quick.
import assert from "node:assert/strict";
import { encode } from "../../../src/value/codec.ts";
import { dict } from "../../../src/value/value.ts";
import { Fleet } from "../../support/fleet.ts";
import { dropOf, frozenListener } from "../../support/listener.ts";
import { Crowd, MB, megabytes, names, Operator, repeat, secondsSince, timeDuring, watchGrowth } from "../load.ts";

const EVENT_BYTES = 100_000;
const SENDERS = 8;

export default async ({ isShort }) => {
  const count = isShort ? 200 : 10_000;
  await using fleet = await Fleet.start();
  using crowd = await Crowd.join(fleet, names("light", SENDERS));
  const senders = [...crowd.minions.values()];
  const frozen = await frozenListener(fleet);
  // A listener that does read keeps the master making events after the frozen one has gone.
  using reader = await Operator.of(fleet);
  let heard = 0;
  const attached = Promise.withResolvers();
  const onItem = ({ tag }) => (tag ? heard++ : attached.resolve(undefined));
  reader.call("events.listen", { pattern: "flood" }, { onItem }).catch(attached.reject);
  await attached.promise;

  const growth = watchGrowth(fleet.master.process);
  const start = performance.now();
  const event = encode(dict({ tag: "flood", data: "x".repeat(EVENT_BYTES) }));
  const fire = async (index) =>
    assert.deepEqual(await senders[index % SENDERS].request("events.fire", event), { value: true });
  const pings = await timeDuring(
    () => repeat(count, SENDERS, fire),
    () => fleet.run("web1", "test.ping"),
  );
  await reader.call("ping", undefined);
  const flood = `${megabytes(count * EVENT_BYTES)} of events in ${secondsSince(start)}`;
  console.log(`${flood}; the master grew by ${megabytes(growth())} at most. Pings: ${pings.text}.`);
  console.log(`The frozen listener was dropped for ${await dropOf(fleet, frozen)}; the other heard ${heard} events.`);

  assert.equal(heard, count);
  frozen.signal("SIGCONT");
  await frozen.says("Events in between were missed");
  if (isShort) return;
  assert(growth() < 64 * MB, "The master grew by 64 MB or more.");
  assert(pings.addedMs < 500, "Pings were slow.");
};
