// The same real Salt minions under salt-master, and then under saltbox.
import { deepStrictEqual } from "node:assert";
import { bridgeSettings, processTree, SaltMaster, SaltMinion, takeOver } from "../bridge/salt.ts";
import { Fleet } from "../support/fleet.ts";
import { compare } from "./measure.ts";
import type { Report } from "./report.ts";
import { saltCommand } from "./salt-fleet.ts";
import { byHost, megabytes, numbers, onFleet } from "./support.ts";

export const title = "ten Salt minions under each master";

const ROUNDS = 15;

export async function run(report: Report) {
  if (!process.env.SALT_BIN) return report.note("Skipped: set SALT_BIN to the folder of Salt's commands.");
  const ports = bridgeSettings();
  const ids = numbers(10).map((index) => `old${index}`);
  await using fleet = await Fleet.start({ minions: [] });
  await fleet.master.stop();
  await using salt = new SaltMaster(fleet, ports).spawn();
  await using minions = new AsyncDisposableStack();
  for (const id of ids) minions.use(new SaltMinion(fleet, id, ports).spawn());

  async function measure(name: string, argv: string[], pid: number) {
    const check = (stdout) => deepStrictEqual(byHost(stdout), Object.fromEntries(ids.map((id) => [id, true])));
    const [ping] = await compare(ROUNDS, [{ argv, check }]);
    const processes = processTree(pid);
    const memory = processes.reduce((sum, each) => sum + megabytes(each, "Pss"), 0);
    report.times(`${name}: a ping of all, as a whole command`, ping);
    report.amount(`${name}: PSS of the master's processes (${processes.length})`, memory, "MB");
    return { ping: ping.median, memory };
  }

  await salt.reaches(ids);
  const theirs = await measure("Salt", saltCommand(salt, "*", "test.ping"), salt.process.pid);
  await takeOver(fleet, salt, ids);
  // Salt's workers have compiled each minion's pillar, so ours do too.
  deepStrictEqual((await fleet.run("*", "pillar.items")).status, 0);
  const ours = await measure("saltbox", onFleet(fleet, "*", "test.ping"), fleet.master.process.pid);
  report.aim("speed of a ping", theirs.ping / ours.ping, "times Salt's", { atLeast: 2 });
  report.aim("memory", ours.memory / theirs.memory, "of Salt's", { atMost: 0.25 });
}
