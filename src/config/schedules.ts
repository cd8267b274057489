// The settings of the scheduler.
export const masterScheduleKeys = {};
export const minionScheduleKeys = {};
