// The state `flags.present`. It gets dry runs, requisites and every other global argument from the engine.
import { existsSync } from "node:fs";
import { arg, change, defineState, Missing, unchanged } from "saltbox";
import { folderOf, pathOf } from "../_modules/flags.ts";

export const present = defineState({
  doc: "Keep a feature flag at a value.",
  args: { name: arg.string("The flag."), value: arg.string("Its value.").default("on") },
  observe({ name }, context) {
    const folder = folderOf(context);
    if (!existsSync(folder)) throw new Missing(`There is no folder ${folder}.`);
    return { path: pathOf(name, context), old: context.call("flags.get", [name]) };
  },
  plan({ name, value }, { path, old }) {
    if (old === value) return unchanged(`${name} is ${value}.`);
    return change(
      [{ op: "write", path, content: value, mode: 0o644 }],
      { old, new: value },
      { pending: `${name} would be set.`, done: `${name} is now ${value}.` },
    );
  },
});
