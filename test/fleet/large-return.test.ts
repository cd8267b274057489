// A large return shares its link with everything else.
import { expect, test } from "bun:test";
import { randomBytes } from "node:crypto";
import { Fleet, until } from "../support/fleet.ts";
import { Relay } from "../support/relay.ts";

const SIZE = 50_000_000;

test("a 50 MB return arrives whole, and pings to its minion are answered while it travels", async () => {
  const text = randomBytes(SIZE / 2).toString("hex");
  await using fleet = await Fleet.start({ minions: [], files: { large: text } });
  using relay = await Relay.forLink(fleet);
  await fleet.addMinion("web1", relay.ports).start();

  // At this rate the return would need 50 s, so it cannot end before the pings do.
  relay.bytesPerSecond = 1_000_000;
  const large = fleet.startRun("web1", "cmd.run", `cat ${fleet.scratch.path("large")}`, "--out=json");
  for (let ping = 1; ping <= 3; ping++) {
    const before = relay.carried.up;
    await until("more of the return to pass", () => relay.carried.up > before + 200_000);
    expect(await fleet.results("web1", "test.ping")).toEqual({ web1: true });
  }
  expect(relay.carried.up).toBeLessThan(SIZE);
  expect(large.stdout).toBe("");

  relay.bytesPerSecond = Number.POSITIVE_INFINITY;
  const { status, stdout } = await large.finished;
  expect(status).toBe(0);
  expect(Bun.hash(JSON.parse(stdout).web1)).toBe(Bun.hash(text));
});
