// `saltbox call` with a master: through the host's minion, or by itself when none runs.
import { expect, test } from "bun:test";
import { Fleet } from "../support/fleet.ts";

const files = {
  "pillar/top.sls": "base: {'*': [site]}",
  "pillar/site.sls": "greeting: hello {{ grains.id }}",
  "salt/greet.sls": "greet: {cmd.run: [name: echo {{ pillar.greeting }}]}",
};

test.each(["running", "stopped"])("with the minion %s, it uses the master's trees and is on record", async (state) => {
  await using fleet = await Fleet.start({ files });
  const minion = fleet.minion("web1");
  if (state === "stopped") await minion.stop();

  const applied = await minion.call("state.apply", "greet", "--out=json");
  expect(applied).toMatchObject({ status: 0, stderr: "" });
  expect(Object.values(applied.json().local)).toMatchObject([{ changes: { stdout: "hello web1" } }]);
  expect((await minion.call("cmd.run", "exit 3", "--retcode-passthrough")).status).toBe(3);
  expect((await minion.call("test.ping", "--no-return-event")).status).toBe(0);
  expect((await minion.call("test.ping", "--local")).status).toBe(0);

  const jobs = await fleet.runner("jobs.list_jobs");
  expect(Object.values(jobs)).toMatchObject([
    { Function: "state.apply", Arguments: ["greet"] },
    { Function: "cmd.run" },
  ]);
  const [first, second] = Object.keys(jobs);
  expect(await fleet.runner("jobs.lookup_jid", first)).toEqual({ web1: applied.json().local });
  expect(await fleet.runner("jobs.exit_success", second)).toEqual({ web1: false });
  expect(await fleet.runner("manage.present")).toEqual(state === "running" ? ["web1"] : []);
});

test("a host that has never run a minion offers its key, and is served once that is accepted", async () => {
  await using fleet = await Fleet.start({ files, minions: [], master: { auto_accept: false } });
  const host = fleet.addMinion("web1");
  const refused = await host.call("pillar.items", "-t", "2");
  expect([refused.status, refused.stderr]).toEqual([1, expect.stringMatching(/^[^\n]* saltbox key -a web1\n$/)]);
  await fleet.key("-a", "web1", "-y");
  expect((await host.call("pillar.get", "greeting")).stdout).toBe("local:\n    hello web1\n");
});

test("with the master down, a function that needs none still runs, and one that does fails", async () => {
  await using fleet = await Fleet.start({ files });
  await fleet.master.stop();
  const call = (...words) => fleet.minion("web1").call("-t", "0.2", ...words);
  expect(await call("test.echo", "hi")).toMatchObject({
    status: 0,
    stdout: "local:\n    hi\n",
    stderr: expect.stringContaining("The master has no record of this call"),
  });
  expect(await call("state.apply", "greet")).toMatchObject({ status: 1, stderr: expect.stringContaining("master") });
});

test("it goes by the id that the minion got from a flag, unless Salt's minion_id file names another", async () => {
  await using fleet = await Fleet.start({ files, minions: [] });
  const host = fleet.addMinion("host", { id: undefined });
  await fleet.background(["minion", "-c", host.configDir, "--id", "web7"]).says("Connected to the master");
  expect((await host.call("grains.get", "id")).stdout).toBe("local:\n    web7\n");
  fleet.scratch.write("host/etc/minion_id", "web8\r\n");
  expect((await host.call("--local", "grains.get", "id")).stdout).toBe("local:\n    web8\n");
});
