// The least that an operator can wait for a minion.
import { deepStrictEqual, match } from "node:assert";
import { saltbox } from "../support/binary.ts";
import { Fleet } from "../support/fleet.ts";
import { compare } from "./measure.ts";
import type { Report } from "./report.ts";
import { onMinion } from "./support.ts";

export const title = "a round trip through master and minion, as a whole process";

export async function run(report: Report) {
  await using fleet = await Fleet.start();
  const answers = (web1: unknown) => (stdout: string) => deepStrictEqual(JSON.parse(stdout), { web1 });
  const [start, ping, command] = await compare(100, [
    { argv: [...saltbox, "--version"], check: (stdout) => match(stdout, /^saltbox \d/) },
    { argv: onMinion(fleet, "test.ping"), check: answers(true) },
    { argv: onMinion(fleet, "cmd.run", "echo hi"), check: answers("hi") },
  ]);
  report.times("saltbox --version", start);
  report.times("saltbox run web1 test.ping", ping);
  report.times("saltbox run web1 cmd.run 'echo hi'", command);
  report.aim("ping", ping.median, "ms", { atMost: 30 });
}
