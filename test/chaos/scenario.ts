// Finds and runs the scenarios. Each prints its figures, and throws if it fails.
import { readdirSync } from "node:fs";

export interface ScenarioOptions {
  /** The form that runs in CI. */
  readonly isShort: boolean;
  readonly seed: number;
  /** Replaces the scenario's own number of jobs, if it has one. */
  readonly jobs?: number | undefined;
}

const FOLDER = `${import.meta.dir}/scenarios`;

export const scenarioNames = () =>
  readdirSync(FOLDER)
    .filter((file) => file.endsWith(".ts"))
    .map((file) => file.slice(0, -".ts".length))
    .sort();

export async function runScenario(name: string, options: ScenarioOptions): Promise<void> {
  const { default: scenario } = await import(`${FOLDER}/${name}.ts`);
  await scenario(options);
}
