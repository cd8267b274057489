// Starts the minion's duties, and gets them the pillar that they act on.
import { limits } from "../config/limits.ts";
import { pillarenvFor } from "../pillar/request.ts";
import { messageOf } from "../value/failure.ts";
import { dict } from "../value/value.ts";
import { decodedField } from "../wire/checked.ts";
import { Unavailable } from "../wire/local.ts";
import { startBeacons } from "./beacons.ts";
import type { DutyParts } from "./duty.ts";
import { startMine } from "./mine.ts";
import { settingsIn } from "./pillar-settings.ts";
import { startSchedules } from "./schedules.ts";
import { Standby } from "./standby.ts";
import { startStartupStates } from "./startup.ts";
import { startUpgrades } from "./upgrade.ts";

/** The settings that choose which pillar a master gives. */
const PILLAR_CHOICES = ["master", "grains", "saltenv", "pillarenv", "pillarenv_from_saltenv"] as const;

export async function startDuties(parts: Omit<DutyParts, "standby">) {
  const { config, reloads, clock, log, jobs, pillar, grains, request, isLinked } = parts;
  const standby = new Standby(config.salt_minion_pidfile, clock, log);
  const duties = await Promise.all(
    [startUpgrades, startSchedules, startBeacons, startMine, startStartupStates].map((start) =>
      start({ ...parts, standby }),
    ),
  );
  let stage: "new" | "fetching" | "begun" = "new";

  /** Only a new process asks, so a fleet that reconnects costs the master no compiles. */
  async function begin(): Promise<void> {
    stage = "fetching";
    try {
      const argument = dict({ grains: grains(), saltenv: config.saltenv, pillarenv: pillarenvFor(config, {}) });
      const compiled = config.file_client === "local" ? undefined : await request("pillar.compile", argument);
      if (compiled) pillar.update(settingsIn((name) => decodedField(compiled, name)));
    } catch (error) {
      if (error instanceof Unavailable) return void clock.after(limits.reconnectMsMax, () => void begin());
      log.warning(`The pillar's schedules and beacons stay as they were. ${messageOf(error)}`);
    }
    stage = "begun";
    for (const duty of duties) duty.onLink?.(true);
  }

  let isRefreshOwed = false;
  /** Templates are not for the daemon's process. The job tells the minion what it finds. */
  function refreshPillar(): void {
    isRefreshOwed = config.file_client !== "local" && !isLinked();
    if (isRefreshOwed) return;
    const origin = { kind: "startup", name: "pillar" } as const;
    jobs.start({ origin, fun: "saltutil.refresh_pillar", call: dict({ arg: [] }), isReturned: false });
  }
  if (config.file_client === "local") refreshPillar();
  reloads.follow(config.file_client === "local" ? "any" : PILLAR_CHOICES, refreshPillar);

  return {
    operations: duties.flatMap((duty) => Object.entries(duty.operations ?? {})),
    onLink() {
      if (isRefreshOwed) refreshPillar();
      if (stage === "new") void begin();
      else if (stage === "begun") for (const duty of duties) duty.onLink?.(false);
    },
    close() {
      standby.close();
      for (const duty of duties) duty.close();
    },
  };
}
