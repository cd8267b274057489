// Beacons and the mine across a master that goes away.
import { expect, test } from "bun:test";
import { writeFileSync } from "node:fs";
import { Fleet, until } from "../support/fleet.ts";
import { listen } from "./support.ts";

const watching = (path, ...more) => JSON.stringify([{ files: { [path]: { mask: ["create"] } } }, ...more]);

test("a beacon's event gets one reaction, though the master is killed while it takes a burst", async () => {
  const files = {
    "salt/echo.sls": "echo:\n  local.test.echo:\n    - tgt: {{ data.id }}\n    - arg:\n      - {{ data.path }}\n",
    "watched/first": "",
  };
  const master = { reactor: [{ "salt/beacon/*": ["salt://echo.sls"] }], reactor_minion_rate_max: 100 };
  await using fleet = await Fleet.start({ files, master });
  await fleet.results("web1", "beacons.add", "inotify", watching(fleet.scratch.path("watched")));
  const events = await listen(fleet);
  const paths = Array.from({ length: 40 }, (_, n) => fleet.scratch.path(`watched/${n}`));
  for (const path of paths) writeFileSync(path, "");
  const { tag, path, _uuid } = await until("an event", () => events("salt/beacon/")[0]);
  await fleet.master.stop("SIGKILL");
  await fleet.master.start();
  const echoed = async () =>
    Object.values(await fleet.runner("jobs.list_jobs", "search_function=test.echo")).map((job) => job.Arguments[0]);
  await until("every reaction", async () => new Set(await echoed()).size === paths.length);
  // The kill may have come between two events, so one is sent again for certain.
  await fleet.minion("web1").call("event.send", tag, JSON.stringify({ path, _uuid }));
  await until("the queue to empty", async () => (await fleet.master.status()).queues.reactions_waiting === 0);
  expect((await echoed()).sort()).toEqual(paths.sort());
});

test("inotify's interval holds back the second lot of events", async () => {
  await using fleet = await Fleet.start({ files: { "watched/first": "" } });
  await fleet.results("web1", "beacons.add", "inotify", watching(fleet.scratch.path("watched"), { interval: 2 }));
  const events = await listen(fleet);
  const startedAt = Date.now();
  for (const count of [1, 2]) {
    fleet.scratch.write(`watched/${count}`, "");
    await until(`event ${count}`, () => events("salt/beacon/").length === count);
  }
  expect(Date.now() - startedAt).toBeGreaterThanOrEqual(2000);
});

test("a mine update that fell due without a master runs when the link is back", async () => {
  await using fleet = await Fleet.start({ minion: { mine_functions: { "test.echo": ["old"] } } });
  const web1 = fleet.minion("web1");
  const holds = (text) => until(text, async () => (await fleet.runner("mine.get", "*", "test.echo")).web1 === text);
  await holds("old");
  await fleet.master.stop();
  web1.configure({ mine_functions: { "test.echo": ["new"] } });
  web1.process.signal("SIGHUP");
  await web1.process.says(/reloaded/i);
  await fleet.master.start();
  await holds("new");
});
