// The hidden command under which a minion runs its beacons.

import { serveBeacons } from "../../beacons/process.ts";
import { silentJob } from "../../declare/context.ts";
import { becomeChild } from "../../host/child.ts";
import { Logger } from "../../host/log.ts";
import { createContext } from "../../modules/context.ts";
import { localSite } from "../../modules/local-site.ts";
import { defineCommand } from "../flags.ts";

export default defineCommand({
  summary: "Watch what the minion's beacons name.",
  flags: {},
  examples: [],
  async run() {
    becomeChild();
    // Readings belong to no job, and what goes wrong in them is logged by the minion.
    const job = silentJob("");
    await serveBeacons((config) => createContext({ config, site: localSite(config), job, log: new Logger("quiet") }));
    return 0;
  },
});
