// Functions for checking that a minion answers, and how it reads arguments.
import { defineFunction } from "../../declare/function.ts";
import { arg } from "../../value/arg.ts";

export const ping = defineFunction({
  doc: "Answer True, to show that the minion is up.",
  args: {},
  instant: true,
  run: () => true,
});

export const echo = defineFunction({
  doc: "Return the argument as it arrived.",
  example: "'some words'",
  args: { text: arg.value("What to return.") },
  run: ({ text }) => text,
});
