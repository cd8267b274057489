// The hidden command under which a minion tries a new program and watches over its first run.
import { minionKeys } from "../../config/minion.ts";
import { receivedNote } from "../../host/hand-over.ts";
import { type GuardPlan, guard, launch } from "../../minion/upgrade/guard.ts";
import { standTrial, type TrialRequest } from "../../minion/upgrade/trial.ts";
import minion from "../commands/minion.ts";
import { defineCommand, UsageFailure } from "../flags.ts";
import { readFlags, splitCommandLine } from "../parse.ts";
import { loadConfig } from "../settings.ts";
import { printLine } from "../stdio.ts";

const configFor = (flags: readonly string[]) =>
  loadConfig("minion", minionKeys, readFlags(minion.flags, splitCommandLine(Object.values(minion.flags), flags)))
    .config;

export default defineCommand({
  summary: "Try a new program for the minion, or watch over its first run.",
  usage: "trial|watch|launch",
  flags: {},
  examples: [],
  async run({ words: [step] }) {
    const note = receivedNote<GuardPlan & TrialRequest>();
    if (note && step === "trial") printLine(JSON.stringify(await standTrial(note, configFor)));
    else if (note && step === "watch") await guard(note);
    else if (note && step === "launch") launch(note);
    else throw new UsageFailure("Only a minion runs this command. To upgrade one, call saltbox.upgrade.");
    return 0;
  },
});
