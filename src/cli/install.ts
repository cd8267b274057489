import { defineCommand } from "./flags.ts";

export default defineCommand({
  summary: "Install a master or a minion as a service.",
  flags: {},
  examples: [],
  run: () => 1,
});
