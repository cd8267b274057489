// Whether the cost of a run grows in step with its number of states.
import { Fleet } from "../support/fleet.ts";
import { compare } from "./measure.ts";
import type { Report } from "./report.ts";
import { byHost, onFleet } from "./support.ts";
import { chainedStates, checkChain, checkUnchangedFiles, layOutManagedFiles } from "./workloads.ts";

const COUNTS = [1, 1000, 10_000];

export const title = "runs of 1, 1,000 and 10,000 states through master and minion";

export async function run(report: Report) {
  await using fleet = await Fleet.start();
  for (const count of COUNTS) {
    fleet.scratch.write(`salt/chained${count}.sls`, chainedStates(count));
    layOutManagedFiles(fleet.scratch, `files${count}`, count);
  }
  for (const [kind, checkResults] of Object.entries({ chained: checkChain, files: checkUnchangedFiles })) {
    const times = await compare(
      7,
      COUNTS.map((count) => ({
        argv: onFleet(fleet, "web1", "state.apply", `${kind}${count}`),
        check: (stdout: string) => checkResults(byHost(stdout).web1, count),
      })),
    );
    for (const [index, count] of COUNTS.entries()) report.times(`${kind}: ${count.toLocaleString("en")}`, times[index]);
    const [one, small, large] = times.map(({ median }) => median);
    report.aim(`${kind}: 10,000 against 1,000`, large / small, "times", { atMost: 10 });
    report.amount("  the same, less the time of 1 state", (large - one) / (small - one), "times");
  }
}
