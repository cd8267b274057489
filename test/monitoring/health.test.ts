// /health says in time whether the master can do its work.
import { Database } from "bun:sqlite";
import { expect, test } from "bun:test";
import { statSync } from "node:fs";
import { startApiFleet } from "../api/support.ts";
import { until } from "../support/fleet.ts";
import { needsSqlite } from "../support/shared-server.ts";
import { canMount, SmallDisk } from "../support/small-disk.ts";
import { reads } from "./support.ts";

async function health(fleet) {
  const { status, body } = await fleet.api.get("/health");
  return [status, body];
}

const OK = [200, { status: "ok" }];
const becomes = (fleet, answer) =>
  until(JSON.stringify(answer), async () => Bun.deepEquals(await health(fleet), answer));

test.concurrent("a frozen master gets 503, for all who ask, until it runs again", async () => {
  await using fleet = await startApiFleet({ minions: [] });
  expect(await health(fleet)).toEqual(OK);
  fleet.master.process.signal("SIGSTOP");
  const [metrics, ...checks] = await Promise.all([
    fleet.api.get("/metrics"),
    ...Array.from({ length: 50 }, () => health(fleet)),
  ]);
  expect(metrics).toMatchObject({ status: 503 });
  expect(checks).toEqual(Array(50).fill([503, { status: "unresponsive" }]));
  fleet.master.process.signal("SIGCONT");
  await becomes(fleet, OK);
});

const hasNoFile = needsSqlite("the SQLite file, locked and on a full disk");

test.concurrent.skipIf(hasNoFile)("the check really writes, and finds a store that is locked", async () => {
  await using fleet = await startApiFleet({ minions: [] });
  const path = `${fleet.master.dataDir}/store.sqlite`;
  const logBytes = statSync(`${path}-wal`).size;
  expect(await health(fleet)).toEqual(OK);
  expect(statSync(`${path}-wal`).size).toBeGreaterThan(logBytes);

  using other = new Database(path);
  other.run("PRAGMA busy_timeout = 10000; BEGIN IMMEDIATE");
  await until("503", async () => (await health(fleet))[0] === 503);
  await reads(fleet, { saltbox_store_writable: 0 });
  other.run("ROLLBACK");
  await becomes(fleet, OK);
});

test.skipIf(!canMount || hasNoFile)("a full disk gets 503 even when no job is tried (needs root)", async () => {
  await using fleet = await startApiFleet({ minions: [] });
  await fleet.master.stop();
  await using disk = await SmallDisk.under(fleet.master, 64 * 2 ** 20);
  await fleet.master.start();
  expect(await health(fleet)).toEqual(OK);
  disk.fill();
  await becomes(fleet, [503, { status: "store-failing" }]);
  await reads(fleet, { saltbox_store_writable: 0 });
  disk.free();
  await becomes(fleet, OK);
  await reads(fleet, { saltbox_store_writable: 1 });
});
