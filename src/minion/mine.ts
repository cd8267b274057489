// Keeps the mine up to date: when the minion starts, at an interval, and when the pillar's functions change.
import { limits } from "../config/limits.ts";
import { minionKeys } from "../config/minion.ts";
import type { Timer } from "../host/clock.ts";
import { messageOf } from "../value/failure.ts";
import { dict, isDict } from "../value/value.ts";
import { Unavailable } from "../wire/local.ts";
import type { Duty, DutyParts } from "./duty.ts";

const ORIGIN = { kind: "schedule", name: "__mine_interval" } as const;

export async function startMine({ config, reloads, clock, log, jobs, pillar, request }: DutyParts): Promise<Duty> {
  const isLocal = config.file_client === "local";
  // With neither a master nor files of its own, a job could get no pillar.
  if (config.master_type === "disable" && !isLocal) return { close() {} };
  let timer: Timer | undefined;
  let stage: "waiting" | "begun" | "closed" = "waiting";
  let isMissed = false;

  function hasFunctions(): boolean {
    const inPillar = pillar.get("mine_functions");
    if (inPillar !== null && !isDict(inPillar)) log.error("The pillar's 'mine_functions' must be a mapping.");
    return config.mine_functions.size > 0 || (isDict(inPillar) && inPillar.size > 0);
  }

  function intervalMs(): number {
    try {
      return (
        60_000 * minionKeys.mine_interval.read("mine_interval", pillar.get("mine_interval") ?? config.mine_interval)
      );
    } catch (error) {
      log.error(`In the pillar, ${messageOf(error)}`);
      return 60_000 * config.mine_interval;
    }
  }

  function updateAfter(delayMs: number): void {
    timer?.cancel();
    timer =
      stage === "begun" && config.mine_enabled && hasFunctions()
        ? clock.after(delayMs, () => void update())
        : undefined;
  }

  async function update(): Promise<void> {
    updateAfter(intervalMs());
    try {
      // An empty question finds out whether there is a link. Without one, a job would only wait and fail.
      if (!isLocal) await request("mine.get", dict({ target: [], targetType: "list", funs: [] }));
      if (stage !== "begun") return;
      // The update that still runs may have read an older pillar.
      if (jobs.unfinished(ORIGIN) > 0) return updateAfter(limits.mineRetryMs);
      jobs.start({ origin: ORIGIN, fun: "mine.update", call: dict({ arg: [] }), isReturned: false });
    } catch (error) {
      if (error instanceof Unavailable) isMissed = true;
      else log.error(`The mine is not updated. ${messageOf(error)}`);
    }
  }

  function begin(): void {
    if (stage === "waiting") stage = "begun";
    isMissed = false;
    updateAfter(0);
  }

  pillar.onChange("mine_functions", () => updateAfter(0));
  pillar.onChange("mine_interval", () => updateAfter(0));
  reloads.follow(["mine_enabled", "mine_functions", "mine_interval"], () => updateAfter(0));
  // Another master has nothing of this minion's yet.
  reloads.follow(["master"], () => {
    isMissed = true;
  });
  if (isLocal) begin();
  return {
    onLink(isFirst) {
      if (!isLocal && (isFirst || isMissed)) begin();
    },
    close() {
      stage = "closed";
      timer?.cancel();
    },
  };
}
