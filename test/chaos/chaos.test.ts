// The short form of every scenario of scripts/chaos.
import { test } from "bun:test";
import { runScenario, scenarioNames } from "./scenario.ts";

const TIMEOUT_MS = 300_000;

for (const name of scenarioNames()) {
  test(`scripts/chaos ${name} --seed 1 --short`, () => runScenario(name, { isShort: true, seed: 1 }), TIMEOUT_MS);
}
