// Orchestrations written as objects, and their results by step.
import { until } from "../support/fleet.ts";

export const MASTER = "the master";

/** Each step is `[state, arguments]`. JSON is YAML, and the spaces keep its braces from looking like Jinja's. */
export function writeSls(fleet, name, steps) {
  const blocks = Object.entries(steps).map(([id, [state, args = {}]]) => [
    id,
    { [state]: Object.entries(args).map(([key, value]) => ({ [key]: value })) },
  ]);
  fleet.scratch.write(`salt/${name}.sls`, JSON.stringify(Object.fromEntries(blocks), null, 1));
}

export const startRunner = (fleet, ...words) => fleet.background(["runner", "-c", fleet.master.configDir, ...words]);

export const byId = (states) => Object.fromEntries(Object.values(states).map((state) => [state.__id__, state]));

/** Starts `state.orch`. `ended` gives its exit status, its return and each step's result. */
export function startOrchestration(fleet, steps, ...words) {
  const name = `orch${crypto.randomUUID().slice(0, 8)}`;
  writeSls(fleet, name, steps);
  const command = startRunner(fleet, "--out=json", "state.orch", name, ...words);
  async function ended() {
    const { status, stdout, stderr } = await command.finished;
    if (!stdout.startsWith("{")) throw new Error(`state.orch gave no result: ${stdout}${stderr}`);
    const returned = JSON.parse(stdout);
    return { status, returned, steps: byId(Object.values(returned.data)[0]) };
  }
  return { name, command, ended };
}

export const orchestrate = (fleet, steps, ...words) => startOrchestration(fleet, steps, ...words).ended();

/** The entry of `jobs.master` for the orchestration that is at this step. */
export const atStep = (fleet, step) =>
  until(`the step ${step}`, async () => (await fleet.runner("jobs.master")).find((runner) => runner.step === step));

/** A step that runs a command on the hosts. */
export const command = (tgt, line, more = {}) => ["salt.function", { name: "cmd.run", tgt, arg: [line], ...more }];
