// What SaltGUI and Alcali ask in order to list and explain the things that can be run.
import { expect, test } from "bun:test";
import { Fleet } from "../support/fleet.ts";
import { storedReturn } from "./support.ts";

test("runners and wheel functions are documented apart, on the master and on a minion", async () => {
  await using fleet = await Fleet.start();
  const onMinion = async (...words) => (await fleet.results("web1", ...words)).web1;
  const [runners, wheel] = [await fleet.runner("doc.runner"), await fleet.runner("doc.wheel")];
  expect(runners["jobs.lookup_jid"]).toContain("saltbox runner jobs.lookup_jid");
  expect(wheel["key.accept"]).toContain("saltbox runner wheel.key.accept");
  expect(Object.keys(runners).filter((name) => name.includes("key."))).toEqual([]);
  expect(wheel).not.toHaveProperty(["jobs.active"]);
  expect(await fleet.runner("doc.execution")).toEqual(await onMinion("sys.doc"));

  expect(await onMinion("sys.runner_doc")).toEqual(runners);
  expect(await onMinion("sys.list_runner_functions", "doc")).toEqual(["doc.execution", "doc.runner", "doc.wheel"]);
  expect(await onMinion("sys.list_runners", "m*")).toEqual(["manage", "migrate", "mine"]);
  expect(await onMinion("sys.runner_argspec", "jobs.status")).toMatchObject({ "jobs.status": { args: ["jid"] } });

  const providers = await onMinion("test.providers");
  expect(providers).toMatchObject({
    cmdmod: "cmd",
    file: "file",
    [await onMinion("test.provider", "service")]: "service",
  });
  expect(Object.values(providers).sort()).toEqual((await onMinion("sys.list_modules")).sort());
});

test("SaltGUI's settings draw no warning, and reach it unmasked", async () => {
  const settings = {
    saltgui_templates: { up: { command: "test.ping", key: "u" } },
    saltgui_public_pillars: ["pub_.*"],
  };
  await using fleet = await Fleet.start({ minions: [], master: { ...settings, saltguy: "hunter2" } });
  expect(await storedReturn(fleet, "wheel.config.values")).toMatchObject({ ...settings, saltguy: "<redacted>" });
  expect(fleet.master.process.stderr.match(/does not act on the key '\w+'/g)).toEqual([
    "does not act on the key 'saltguy'",
  ]);
});
