// A rolling deployment across ten minions.
import { expect, test } from "bun:test";
import { Fleet } from "../support/fleet.ts";
import { COUNT, MAY_FAIL, makeFail, runs, takeDown } from "../support/jobs.ts";
import { command, orchestrate } from "./support.ts";

test("it stops after the wave with a failing host, and names every host's outcome", async () => {
  const minions = Array.from({ length: 10 }, (_, index) => `web${index}`);
  await using fleet = await Fleet.start({
    minions,
    files: { "salt/app.sls": `app: {cmd.run: [name: '${MAY_FAIL}']}` },
  });
  await takeDown(fleet, "web1");
  makeFail(fleet.minion("web4"));
  const { status, steps } = await orchestrate(fleet, {
    deploy: ["salt.state", { tgt: "web*", sls: "app", batch: "2,2,2", failhard: true }],
    announce: command("web0", COUNT),
  });
  expect(status).toBe(1);
  expect(Object.keys(steps)).toEqual(["deploy"]);
  expect(runs(fleet)).toEqual([1, 0, 1, 1, 1, 0, 0, 0, 0, 0]);
  expect(steps.deploy.comment.split("\n")).toEqual([
    "state.sls app succeeded on 3 of 10 host(s).",
    "Changed: web0, web2, web3",
    "Offline: web1",
    "Failed: web4",
    "Skipped: web5, web6, web7, web8, web9",
  ]);
  const { ret } = steps.deploy.changes;
  expect(Object.keys(ret)).toEqual(minions);
  expect(ret.web9).toBe("Minion did not return. [Skipped] The batch stopped after web4 failed.");
});

test("hosts that may fail, and hosts that reboot as expected, do not stop a batch", async () => {
  await using fleet = await Fleet.start({ minions: ["web1", "web2"] });
  makeFail(fleet.minion("web1"));
  const strict = { batch: 1, failhard: true };
  const { steps } = await orchestrate(fleet, {
    excused: command("web*", MAY_FAIL, { ...strict, fail_minions: ["web1"] }),
    rebooted: command("web*", `${COUNT}; kill -9 $PPID`, { ...strict, reboots: true }),
  });
  expect(steps.excused.result).toBe(true);
  expect(runs(fleet)).toEqual([2, 2]);
});
