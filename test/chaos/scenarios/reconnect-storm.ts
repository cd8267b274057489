// Of 1,000 minions, 50 lose their keys and no other notices. After a master restart the rest come back all at once.
import assert from "node:assert/strict";
import { Fleet, until } from "../../support/fleet.ts";
import { TestMinion } from "../../support/peer.ts";
import { Crowd, megabytes, names, Operator, repeat, residentBytes, secondsSince, timeDuring } from "../load.ts";

export default async ({ isShort }) => {
  const [kept, doomed] = isShort ? [30, 3] : [950, 50];
  await using fleet = await Fleet.start({ minions: ["kept-real"] });
  const { master } = fleet;
  using crowd = await Crowd.join(fleet, names("kept", kept - 1));
  using victims = await Crowd.join(fleet, names("doomed", doomed));
  using operator = await Operator.of(fleet);
  const pingAll = () => fleet.run("--out=quiet", "kept*", "test.ping");

  const mark = master.process.stderr.length;
  const deleteKeys = async () => {
    await repeat(doomed, 1, async (index) => assert.equal((await fleet.key("-y", "-d", `doomed${index}`)).status, 0));
    await until("their links to close", () => [...victims.minions.values()].every((minion) => minion.isClosed));
  };
  const pings = await timeDuring(deleteKeys, pingAll);
  assert.doesNotMatch(master.process.stderr.slice(mark), /minion=kept/, "Another minion's link was disturbed.");
  console.log(`${doomed} keys deleted, with no other link touched. Pings of all ${kept} others: ${pings.text}.`);

  await master.stop("SIGKILL");
  operator[Symbol.dispose]();
  const start = performance.now();
  await master.start();
  // With no back-off, which is harder on the master than real minions are.
  async function comeBack({ id, keyPair, masterKey }) {
    const minion = new TestMinion(fleet.ports, id, keyPair, masterKey);
    crowd.minions.get(id).close();
    crowd.minions.set(id, minion);
    assert.equal((await minion.hello()).type, "welcome");
    await minion.ready({ isFirstLink: false });
  }
  async function storm() {
    await Promise.all([...crowd.minions.values()].map(comeBack));
    await master.process.says("Minion connected. minion=kept-real ", 60_000);
  }
  const commands = await timeDuring(storm, () => fleet.key("-L"));
  const backMs = performance.now() - start;
  console.log(`All ${kept} were back ${secondsSince(start)} after the restart. Commands meanwhile: ${commands.text}.`);
  assert.deepEqual(await operator.run("*", "test.ping"), { returned: kept });
  console.log(`The master then took ${megabytes(residentBytes(master.process))}.`);
  if (!isShort) assert(backMs < 60_000, "They took over a minute.");
};
