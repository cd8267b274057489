// The hidden commands under which saltbox starts itself: a job, a runner, workers of the master, the API and a relay.
import { becomeChild } from "../../host/child.ts";
import { defineCommand } from "../flags.ts";

const child = (summary: string, run: () => void | Promise<void>) => ({
  default: defineCommand({
    summary,
    usage: "[LABEL]",
    flags: {},
    examples: [],
    async run() {
      becomeChild();
      await run();
      return 0;
    },
  }),
});

export const job = child("Run one job for the minion.", () =>
  (require("../../minion/job-process.ts") as typeof import("../../minion/job-process.ts")).runJob(),
);

export const runnerJob = child("Run one runner for the master.", () =>
  (
    require("../../master/jobs/runner-process.ts") as typeof import("../../master/jobs/runner-process.ts")
  ).runRunnerJob(),
);

export const lookUp = {
  default: defineCommand({
    summary: "Run one direct runner for another saltbox process.",
    usage: "[LABEL]",
    flags: {},
    examples: [],
    run: () =>
      (require("../../runners/look-up.ts") as typeof import("../../runners/look-up.ts")).serveLookUp().then(() => 0),
  }),
};

export const worker = child("Serve files, pillar or reactions for the master.", () =>
  (require("../../master/workers/process.ts") as typeof import("../../master/workers/process.ts")).serveAsWorker(),
);

export const targetWorker = child("Match the targets that minions give, for the master.", () =>
  (
    require("../../master/asked-targets/process.ts") as typeof import("../../master/asked-targets/process.ts")
  ).serveTargets(),
);

export const api = child("Serve the HTTP API for the master.", () =>
  (require("../../api/process.ts") as typeof import("../../api/process.ts")).serveApi(),
);

export const apiLookUp = child("Run one direct runner for the HTTP API.", () =>
  (require("../../api/salt/direct.ts") as typeof import("../../api/salt/direct.ts")).serveDirectRunner(),
);

export const relay = child("Hold a link to the master for `saltbox call`.", () =>
  (require("../../minion/relay.ts") as typeof import("../../minion/relay.ts")).serveAsRelay(),
);
