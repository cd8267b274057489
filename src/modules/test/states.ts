// States with a fixed outcome, for trying out requisites and reports.
import { defineState, unchanged } from "../../declare/state.ts";
import { arg } from "../../value/arg.ts";

export const nop = defineState({
  doc: "Do nothing, and succeed.",
  args: { name: arg.value("Any label."), ignored: arg.extra("Other arguments are accepted, for `use` to copy.") },
  observe: () => null,
  plan: () => unchanged("Success!"),
});
