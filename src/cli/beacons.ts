import { defineCommand } from "./flags.ts";

export default defineCommand({
  summary: "Watch what the minion's beacons name.",
  flags: {},
  examples: [],
  run: () => 1,
});
