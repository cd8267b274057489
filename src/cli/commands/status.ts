// `saltbox status`: the health of the daemons on this host.
import { masterKeys } from "../../config/master.ts";
import { minionKeys } from "../../config/minion.ts";
import { decode } from "../../value/codec.ts";
import { Failure } from "../../value/failure.ts";
import type { Dict } from "../../value/value.ts";
import { Unavailable } from "../../wire/local.ts";
import { LocalClient } from "../../wire/local-client.ts";
import { defineCommand, UsageFailure } from "../flags.ts";
import { createPrinter } from "../output/index.ts";
import { loadConfig } from "../settings.ts";
import { configFlags, outputFlags } from "../shared-flags.ts";

const ROLES = ["master", "minion"] as const;

export default defineCommand({
  summary: "Show the links, queues and recent faults of the master and the minion on this host.",
  usage: "[master|minion]",
  details:
    "With no word, it shows whichever of the two is running. The exit status is 1 if none is, or if one that is " +
    "running or was named does not answer.",
  flags: { ...outputFlags, ...configFlags },
  examples: [
    ["", "Show the daemons that run here."],
    ["minion --out=json", "Show the minion, for a monitoring check."],
  ],
  async run(invocation) {
    const { words } = invocation;
    const roles = ROLES.filter((role) => words.length === 0 || words.includes(role));
    if (roles.length < words.length) throw new UsageFailure("Name master, minion or neither.");
    const configOf = (role: (typeof ROLES)[number]) =>
      (role === "master" ? loadConfig(role, masterKeys, invocation) : loadConfig(role, minionKeys, invocation)).config;
    const reports: Dict = new Map();
    const faults: string[] = [];
    const absences: string[] = [];
    for (const role of roles) {
      let isConnected = false;
      try {
        using daemon = await LocalClient.connect(role, configOf(role).sock_dir);
        isConnected = true;
        reports.set(role, decode((await daemon.call("status", undefined)).body));
      } catch (error) {
        if (!(error instanceof Failure)) throw error;
        // Most hosts run only one of the two.
        const isAbsent = error instanceof Unavailable && !isConnected && words.length === 0;
        (isAbsent ? absences : faults).push(error.message);
      }
    }
    if (reports.size > 0) createPrinter(configOf(reports.has("master") ? "master" : "minion")).print(reports);
    if (faults.length > 0) throw new Failure(faults.join("\n"));
    if (reports.size === 0) throw new Failure(absences.join("\n"));
    return 0;
  },
});
