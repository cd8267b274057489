import { expect, test } from "bun:test";
import { Fleet, until } from "../support/fleet.ts";

test("environ.setenv outlasts its job only with update_minion, and event.send reaches the master", async () => {
  const sls = `
BRIEF: {environ.setenv: [value: one]}
LASTING: {environ.setenv: [value: two, update_minion: True]}
myco/done: {event.wait: [data: {version: 4}, watch: [LASTING]]}`;
  await using fleet = await Fleet.start({ files: { "salt/main.sls": sls } });
  const listener = fleet.background(["runner", "-c", fleet.master.configDir, "state.event", "myco/*"]);
  await until("the listener to attach", async () => (await fleet.master.status()).queues.event_listeners > 0);
  expect((await fleet.run("web1", "state.apply", "main")).status).toBe(0);
  expect(await fleet.results("web1", "cmd.run", "echo $BRIEF/$LASTING")).toEqual({ web1: "/two" });
  await until("the event", () => /myco\/done.*"version": 4/s.test(listener.stdout));
});
