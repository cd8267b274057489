// The hidden command with which `migrate.minion` and `migrate.undo` take each step on a host.
import * as v from "valibot";
import { takeStep } from "../../setup/move/steps.ts";
import { HOST_STEPS } from "../../wire/move-operations.ts";
import { defineCommand, UsageFailure } from "../flags.ts";
import { printLine } from "../stdio.ts";

export default defineCommand({
  summary: "Take one step of a move between salt-minion and saltbox.",
  usage: "STEP ROOT [REQUEST]",
  flags: {},
  examples: [],
  async run({ words: [step, root, request = ""] }) {
    if (!v.is(v.picklist(HOST_STEPS), step) || !root?.startsWith("/"))
      throw new UsageFailure("Only a job runs this command. To move a minion, run: saltbox runner migrate.minion");
    printLine(JSON.stringify(await takeStep(step, root, request)));
    return 0;
  },
});
