// `saltbox completion`, and the hidden command that its scripts ask at each Tab.
import { bashReplies, bashWords } from "../completion/bash-line.ts";
import { completionScript, SHELLS } from "../completion/scripts.ts";
import { defineCommand, UsageFailure } from "../flags.ts";
import { STDOUT, writeAll } from "../stdio.ts";

export default defineCommand({
  summary: "Print a shell's completion script.",
  usage: SHELLS.join("|"),
  details:
    "It completes commands, flags, functions, runners, states and minion ids, also under Salt's names. The script " +
    "asks the saltbox on the PATH each time, so it stays right after an upgrade. Ids come from a running master.",
  flags: {},
  examples: [
    ["bash > /etc/bash_completion.d/saltbox", "Set it up for every user of bash."],
    ["zsh > /usr/local/share/zsh/site-functions/_saltbox", "The same for zsh."],
    ["fish > /etc/fish/conf.d/saltbox.fish", "The same for fish."],
  ],
  run({ words }) {
    const shell = SHELLS.find((name) => words.length === 1 && name === words[0]);
    if (!shell) throw new UsageFailure(`Name one shell: ${SHELLS.join(", ")}.`);
    writeAll(STDOUT, completionScript(shell));
    return 0;
  },
});

export const complete = defineCommand({
  summary: "Print 'files', or else 'words' and what may stand for the last word, one a line.",
  usage: "bash LINE END | words WORD...",
  flags: {},
  examples: [],
  async run({ words: [form, ...given] }) {
    const { candidatesFor }: typeof import("../completion/candidates.ts") = require("../completion/candidates.ts");
    const [line = "", end = ""] = given;
    const found = await candidatesFor(form === "bash" ? bashWords(line).words : given);
    const lines = found === "files" ? [found] : ["words", ...(form === "bash" ? bashReplies(found, line, end) : found)];
    writeAll(STDOUT, `${lines.join("\n")}\n`);
    return 0;
  },
});
