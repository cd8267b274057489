// What the tests of runners share.

/** The whole outcome of `saltbox runner`. */
export const runnerCommand = (fleet, ...words) => fleet.command(["runner", "-c", fleet.master.configDir, ...words]);

export const recordedFunctions = async (fleet) =>
  Object.values(await fleet.runner("jobs.list_jobs")).map((job: { Function: string }) => job.Function);

/** Runs a runner with `--async`, and gives its stored return. */
export async function storedReturn(fleet, ...words) {
  const jid = /\d{20}/.exec((await runnerCommand(fleet, "--async", ...words)).stdout)[0];
  await fleet.reaches(jid, "the master", "returned");
  return Object.values<{ return }>(await fleet.runner("jobs.lookup_jid", jid))[0].return;
}
