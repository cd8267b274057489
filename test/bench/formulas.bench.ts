// Five real formulas on a system that already is as they want it. It is a throwaway one, so this host does not change.
import { deepStrictEqual, ok } from "node:assert";
import { resolve } from "node:path";
import { startServer } from "../formulas/server.ts";
import { rootObstacle } from "../support/root.ts";
import { summarize } from "./measure.ts";
import type { Report } from "./report.ts";
import { SALT_BIN } from "./salt-fleet.ts";

const ROUNDS = 5;

export const title = "a converged highstate of five formulas under call --local, in a container";
export const runsOnlyIfNamed = true;

export async function run(report: Report) {
  const { SALTBOX_FORMULAS } = process.env;
  if (!SALTBOX_FORMULAS)
    return report.note("Skipped: set SALTBOX_FORMULAS to a folder of checkouts named NAME-formula.");
  if (rootObstacle) return report.note(`Skipped: it ${rootObstacle}.`);
  await using root = await startServer(SALT_BIN, resolve(SALTBOX_FORMULAS));
  // One account has expired, so each command as that user would only wait out the second with which `su` refuses it.
  root.exec(["sed", "-i", "/^ *expire:/d", "/srv/pillar/users.sls"]);
  const commands = {
    saltbox: ["saltbox", "call"],
    ...(SALT_BIN && { salt: ["env", "PYTHONPYCACHEPREFIX=/var/tmp/bytecode", `${SALT_BIN}/salt-call`] }),
  };

  /** In one run, the requisites of the users and sudoers formulas form a cycle. So it takes two. */
  function apply(command: string[]) {
    const start = performance.now();
    const runs = [[], ["users"]].map((sls) =>
      root.exec([...command, "-c", "/srv/config", "--local", "--out=json", "state.apply", ...sls]),
    );
    const ms = performance.now() - start;
    for (const { stdout, stderr } of runs) ok(stdout.includes("__run_num__"), stdout + stderr);
    const states = runs.flatMap(({ stdout }) => Object.entries(JSON.parse(stdout).local));
    const changed = states.filter(([, { changes }]) => Object.keys(changes).length > 0).map(([tag]) => tag);
    return {
      ms,
      results: Object.fromEntries(states.map(([tag, { result }]) => [tag, result])),
      changed: new Set(changed),
    };
  }

  // The first run installs everything, and the second finds what the first has installed.
  for (const command of [commands.saltbox, ...Object.values(commands)]) apply(command);
  const expected = apply(commands.salt ?? commands.saltbox);
  const samples = Object.entries(commands).map(([side, command]) => ({ side, command, times: [] }));
  for (let round = 0; round < ROUNDS; round++) {
    for (const { command, times } of samples) {
      const { ms, results, changed } = apply(command);
      deepStrictEqual(results, expected.results);
      // Some of these states report a change every time, and more of them under Salt.
      deepStrictEqual(changed.difference(expected.changed), new Set());
      times.push(ms);
    }
  }
  const results = Object.values(expected.results);
  const failed = results.filter((result) => !result).length;
  report.note(
    `Of ${results.length} states, ${expected.changed.size} report a change in every run, and ${failed} fail.`,
  );
  const figures = Object.fromEntries(samples.map(({ side, times }) => [side, summarize(times)]));
  report.comparison({ work: "A converged highstate of five formulas", unit: "ms", figures, target: 10 });
}
