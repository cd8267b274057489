// Runners for trying things out.
import { arg } from "../value/arg.ts";
import { defineRunner } from "./declare.ts";

export const sleep = defineRunner({
  doc: "Sleep, and return True.",
  example: "20",
  args: { s_time: arg.number("Seconds.").default(10) },
  run: ({ s_time }) => Bun.sleep(s_time * 1000).then(() => true),
});
