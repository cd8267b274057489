// The program behind scripts/chaos.
import { parseArgs } from "node:util";
import { runScenario, scenarioNames } from "./scenario.ts";

function refuse(reason: string): never {
  console.error(`${reason}\nUsage: scripts/chaos [NAME...] [--seed N] [--jobs N] [--short] [--cluster]`);
  console.error(`Scenarios: ${scenarioNames().join(", ")}`);
  process.exit(2);
}

function readArguments() {
  try {
    const options = {
      seed: { type: "string" },
      jobs: { type: "string" },
      short: { type: "boolean" },
      cluster: { type: "boolean" },
    } as const;
    return parseArgs({ options, allowPositionals: true });
  } catch (error) {
    return refuse(error.message);
  }
}

function wholeNumber(flag: string, text: string | undefined) {
  if (text === undefined) return undefined;
  return /^\d+$/.test(text) ? Number(text) : refuse(`${flag} takes a whole number, not ${text}.`);
}

const { values, positionals } = readArguments();
for (const name of positionals) if (!scenarioNames().includes(name)) refuse(`There is no scenario named ${name}.`);
if (values.cluster) positionals.push(...scenarioNames().filter((name) => name.startsWith("cluster")));
const isShort = values.short ?? false;
const seed = wholeNumber("--seed", values.seed) ?? Math.floor(Math.random() * 1_000_000);
const jobs = wholeNumber("--jobs", values.jobs);

let hasFailed = false;
for (const name of positionals.length > 0 ? positionals : scenarioNames()) {
  const replay = `scripts/chaos ${name} --seed ${seed}${jobs ? ` --jobs ${jobs}` : ""}${isShort ? " --short" : ""}`;
  console.log(`== ${replay}`);
  const startedAt = performance.now();
  try {
    await runScenario(name, { isShort, seed, jobs });
    console.log(`${name} passed in ${Math.round((performance.now() - startedAt) / 1000)} s.`);
  } catch (error) {
    hasFailed = true;
    console.error(error);
    console.error(`${name} FAILED. To run it again: ${replay}`);
  }
}
process.exit(hasFailed ? 1 : 0);
