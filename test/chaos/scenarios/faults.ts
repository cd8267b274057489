// Many jobs on real processes while daemons, jobs, listeners, links and disks fail. Every host is then accounted for.
import { Rig } from "../faults/rig.ts";
import { runTrial } from "../faults/trial.ts";
import type { ScenarioOptions } from "../scenario.ts";

export default async function faults({ isShort, seed, jobs = isShort ? 300 : 10_000 }: ScenarioOptions) {
  await using rig = await Rig.start(48 * 1024 * 1024 + jobs * 16 * 1024);
  if (rig.disks.size === 0) console.log("Full disks are left out: mounting one needs root.");
  await runTrial(rig, seed, jobs);
}
