// The runner `flags.census`. It runs on the master, and reaches minions through `saltutil.cmd`.
import { arg, type Dict, defineFunction } from "saltbox";

export const census = defineFunction({
  doc: "Show a feature flag's value on each minion.",
  example: "dark_mode",
  args: { name: arg.string("The flag."), tgt: arg.string("Which minions to ask.").default("*") },
  run({ name, tgt }, context) {
    const answers = context.call("saltutil.cmd", [tgt, "flags.get"], { kwarg: { name } }) as Dict;
    return new Map(Array.from(answers, ([id, answer]) => [id, (answer as Dict).get("ret")]));
  },
});
