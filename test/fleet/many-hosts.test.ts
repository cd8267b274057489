// What the master does to be quick with many hosts must never show in an answer.
import { expect, test } from "bun:test";
import { encode } from "../../src/value/codec.ts";
import { dict } from "../../src/value/value.ts";
import { Crowd, names, Operator } from "../chaos/load.ts";
import { Fleet, until } from "../support/fleet.ts";
import { TestMinion } from "../support/peer.ts";

test("large returns that arrive together reach a watcher and the store, each with its own bytes", async () => {
  await using fleet = await Fleet.start({ minions: [] });
  const ids = names("sim", 60);
  const returns = new Map(ids.map((id, index) => [id, encode(`${id} `.repeat(2000 * (index + 1)))]));
  using crowd = await Crowd.join(fleet, ids, () => undefined);
  using operator = await Operator.of(fleet);
  const jid = await operator.submit("*", "test.ping");
  let isWatching = false;
  async function wholeReturns() {
    const whole = [];
    const onItem = ({ hosts }, body) => {
      isWatching = true;
      if (Buffer.compare(body, returns.get(hosts[0].minion)) === 0) whole.push(hosts[0].minion);
    };
    await operator.call("jobs.watch", { jid }, { onItem });
    return whole.sort();
  }
  const live = wholeReturns();
  await until("the watch to begin", () => isWatching);
  for (const [id, minion] of crowd.minions) void minion.sendReturn(jid, returns.get(id));
  expect(await live).toEqual(ids.toSorted());
  expect(await wholeReturns()).toEqual(ids.toSorted());
});

test("a target that was resolved before sees new grains and keys", async () => {
  await using fleet = await Fleet.start({ minions: [] });
  using operator = await Operator.of(fleet);
  const matching = async (target) =>
    (await operator.call("targets.resolve", { target, targetType: "compound" })).result.minions;
  using first = await TestMinion.join(fleet.ports, "b", { grains: { role: "web" } });
  expect([await matching("G@role:web"), await matching("G@rack:1")]).toEqual([["b"], []]);

  await first.request("grains.update", dict({ grains: dict({ role: "db", rack: 1 }) }));
  using _second = await TestMinion.join(fleet.ports, "a", { grains: { role: "web" } });
  expect([await matching("G@role:web"), await matching("G@rack:1")]).toEqual([["a"], ["b"]]);

  await fleet.key("-yd", "a");
  expect(await matching("*")).toEqual(["b"]);
});
