// The state of the host.
import { defineFunction } from "../../declare/function.ts";
import type { Module } from "../../declare/module.ts";
import { strftime } from "../../formats/strftime.ts";
import { arg } from "../../value/arg.ts";

const time = defineFunction({
  doc: "The local time on the minion.",
  example: "'%Y-%m-%d %H:%M'",
  args: { format: arg.string("A strftime format.").default("%A, %d. %B %Y %I:%M%p") },
  run: ({ format }) => strftime(format, Date.now() / 1000),
});

export default { functions: { time } } satisfies Module;
