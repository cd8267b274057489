// The masters of a cluster are restarted in turn, under load, and no job fails.
import { decode, encode } from "../../../src/value/codec.ts";
import { dict } from "../../../src/value/value.ts";
import { followJob, submitJob } from "../../../src/wire/follow-job.ts";
import { readCounters } from "../faults/checker.ts";
import { ClusterRig } from "../faults/cluster-rig.ts";
import { MINIONS } from "../faults/rig.ts";
import type { ScenarioOptions } from "../scenario.ts";

const OPERATORS = 6;
/** These are the defaults. */
const SETTINGS = { heartbeat_interval: 5, reconnect_grace: 30, cluster_lease: 6 };
const TIMEOUT_MS = 5000;

export default async function clusterRestarts({ isShort, jobs = isShort ? 30 : 1000 }: ScenarioOptions) {
  await using rig = await ClusterRig.startCluster(SETTINGS);
  const problems: string[] = [];
  let [made, restarts, longestMs] = [0, 0, 0];
  const isOver = () => made >= jobs && restarts >= rig.masters.length;

  async function operate(master): Promise<void> {
    while (!isOver()) {
      const tag = `job-${made++}`;
      const body = encode(dict({ arg: [`echo ${tag} >> "$HOST_DIR/counter"; sleep 0.${made % 3}; echo ${tag}`] }));
      const batch = made % 4 === 0 ? { sizes: "2", waitMs: 0 } : undefined;
      const request = { target: "*", targetType: "glob", fun: "cmd.run", body, timeoutMs: TIMEOUT_MS, batch } as const;
      const startedAt = performance.now();
      const { jid } = await submitJob(master, request, () => {});
      const onResult = ({ minion, status, cause }, returned) => {
        if (status !== "returned" || decode(returned) !== tag)
          problems.push(`${jid} on ${minion} is ${status}: ${cause}`);
      };
      await followJob(master, jid, { timeoutMs: TIMEOUT_MS, onResult, onNotice() {} });
      longestMs = Math.max(longestMs, performance.now() - startedAt);
    }
  }

  async function restartInTurn(): Promise<void> {
    for (; !isOver(); restarts++) {
      const master = rig.masters[restarts % rig.masters.length];
      if ((await master.stop()) !== 0 || /ERROR/.test(master.process.stderr)) problems.push(master.process.stderr);
      await master.start();
      await Bun.sleep(1000);
    }
  }

  using clients = new DisposableStack();
  const masters = Array.from({ length: OPERATORS }, () => clients.use(rig.client()));
  await Promise.all(masters.map((master) => master.call("ping", undefined)));
  await Promise.all([...masters.map(operate), restartInTurn()]);
  const counters = readCounters(rig);
  if (counters.size !== made * MINIONS.length) problems.push(`${made} jobs ran ${counters.size} commands`);
  for (const [key, runs] of counters) if (runs > 1) problems.push(`${key} ran ${runs} times`);
  console.log(
    `${made} jobs on ${MINIONS.length} hosts through ${restarts} restarts. The longest took ${Math.round(longestMs)} ms.`,
  );
  if (problems.length > 0) throw new Error(`${problems.length} problems:\n${problems.slice(0, 20).join("\n")}`);
}
