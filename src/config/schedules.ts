// The settings of the scheduler.
import { arg } from "../value/arg.ts";

const scheduleKeys = (what: string) => ({
  schedule: arg.dict(`The ${what} to run on a schedule, by job name.`).default(new Map()),
  schedule_returner: arg.strings("Returners for every scheduled job, besides its own.").default([]),
});

export const masterScheduleKeys = scheduleKeys("runners");
export const minionScheduleKeys = scheduleKeys("functions");
