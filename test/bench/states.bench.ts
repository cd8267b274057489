// What saltbox adds to the cost of the commands in a long state run.
import { deepStrictEqual, strictEqual } from "node:assert";
import { Fleet } from "../support/fleet.ts";
import { compare } from "./measure.ts";
import type { Report } from "./report.ts";
import { echoStates, numbers, onMinion } from "./support.ts";

const COUNT = 1023;

/** Debian's sh starts each with vfork, and all write to one pipe, so the loop costs next to nothing. */
const BARE_LOOP = `n=0; while [ $n -lt ${COUNT} ]; do "$0" -c "echo $n"; n=$((n + 1)); done`;

export const title = "1,023 cmd.run states through master and minion, against the same commands in a loop";

export async function run(report: Report) {
  await using fleet = await Fleet.start({ files: { "salt/echoes.sls": echoStates(COUNT) } });
  const { web1: shell } = await fleet.results("web1", "cmd.run", 'echo "$0"');
  // The locale changes what a shell costs to start, so the loop gets the variables that the states' commands get.
  const { web1: listing } = await fleet.results("web1", "cmd.run", "env");
  const env = Object.fromEntries(Array.from(listing.matchAll(/^(L\w+)=(.*)$/gm), ([, name, value]) => [name, value]));
  const [bare, states] = await compare(9, [
    {
      argv: ["/bin/sh", "-c", BARE_LOOP, shell],
      env,
      check: (stdout) => strictEqual(stdout, `${numbers(COUNT).join("\n")}\n`),
    },
    { argv: onMinion(fleet, "state.apply", "echoes"), check: checkStates },
  ]);
  report.times(`${shell} -c 'echo N', from a loop in /bin/sh`, bare);
  report.times("saltbox run web1 state.apply", states);
  report.amount("added for each state", (1000 * (states.median - bare.median)) / COUNT, "µs");
  report.aim("states against the loop", states.median / bare.median, "times", { atMost: 1.3 });
}

function checkStates(stdout: string) {
  deepStrictEqual(
    Object.values(JSON.parse(stdout).web1).map((state) => [state.__run_num__, state.result, state.changes.stdout]),
    numbers(COUNT).map((n) => [n, true, String(n)]),
  );
}
