// The minion's scheduler. Its runs are jobs of the minion's own, so they need no master.
import type { Run } from "../schedule/job.ts";
import { ScheduleService } from "../schedule/service.ts";
import { asDict, isDict } from "../value/value.ts";
import type { Duty, DutyParts } from "./duty.ts";
import type { OwnRequest } from "./own-jobs.ts";

const requestFor = ({ name, definition: { options, call } }: Run): OwnRequest => ({
  origin: { kind: "schedule", name },
  fun: options.function,
  call,
  isReturned: options.return_job,
});

export async function startSchedules(parts: DutyParts): Promise<Duty> {
  const { config, reloads, clock, log, jobs, pillar, standby, grains } = parts;
  const service = new ScheduleService({
    config,
    clock,
    log,
    launcher: {
      role: "minion",
      start: (run) => void jobs.start(requestFor(run)),
      skip: (run, cause) => jobs.skip(requestFor(run), cause),
      unfinished: (name) => jobs.unfinished({ kind: "schedule", name }),
      lastStartBefore: (name) => jobs.earlierStarts.get(name),
    },
    pillar: () => asDict(pillar.get("schedule")),
    whens: () => new Map([...asDict(grains().get("whens")), ...asDict(pillar.get("whens"))]),
    isHeld: () => standby.isOn,
  });
  standby.onChange(() => service.refresh());
  reloads.prepare(() => () => service.reload());
  pillar.onChange("whens", () => service.refresh());
  pillar.onChange("schedule", () => {
    if (!isDict(pillar.get("schedule") ?? new Map()))
      log.error("The pillar's 'schedule' is left out. It must be a mapping from names to jobs.");
    service.refresh();
  });
  return { operations: { schedule: (request) => service.answer(request) }, close: () => service.close() };
}
