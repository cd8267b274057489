// The short form of every scenario of scripts/chaos.
import { test } from "bun:test";
import { postgresObstacle } from "../support/postgres.ts";
import { needsSqlite } from "../support/shared-server.ts";
import { runScenario, scenarioNames } from "./scenario.ts";

const TIMEOUT_MS = 300_000;

for (const name of scenarioNames()) {
  const obstacle = name.startsWith("cluster") ? postgresObstacle : undefined;
  test.skipIf(Boolean(obstacle) || (name === "retention" && needsSqlite("the size of the SQLite file")))(
    `scripts/chaos ${name} --seed 1 --short${obstacle ? ` (${obstacle})` : ""}`,
    () => runScenario(name, { isShort: true, seed: 1 }),
    TIMEOUT_MS,
  );
}
