// The bridge's main path, with our own Salt client in the place of Salt.
import { expect, test } from "bun:test";
import { Fleet } from "../support/fleet.ts";
import { SaltClient } from "./client.ts";
import { bridgeSettings } from "./salt.ts";

test("Salt minions of each kind take a job and get pillar, also after a restart of the master", async () => {
  const master = { ...bridgeSettings(), salt_minions_v2: ["older"] };
  const files = { "pillar/top.sls": "base: {'*': [site]}", "pillar/site.sls": "owner: {{ grains.id }}" };
  await using fleet = await Fleet.start({ master, files, minions: [] });
  await using client = new SaltClient(fleet, master);
  const kinds = { plain: {}, fips: { hash: "SHA224" }, filtering: { isFiltering: true }, older: { version: 2 } };
  const answer = ({ arg }) => arg[0];
  const minions = await Promise.all(Object.entries(kinds).map(([id, kind]) => client.join(id, { ...kind, answer })));
  for (const minion of minions) expect(await minion.request("_pillar", { grains: {} })).toEqual({ owner: minion.id });
  expect(await fleet.results("*", "test.echo", "a")).toEqual({ plain: "a", fips: "a", filtering: "a", older: "a" });
  await fleet.master.stop();
  await fleet.master.start();
  expect(await fleet.results("*", "test.echo", "b")).toEqual({ plain: "b", fips: "b", filtering: "b", older: "b" });
  expect(fleet.master.process.stderr).not.toMatch(/ERROR|WARNING/);
});
