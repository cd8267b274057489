// The state that sets environment variables for the rest of a run.
import { defineState, unchanged } from "../../declare/state.ts";
import { arg } from "../../value/arg.ts";
import { type Dict, dict, isDict, type Value } from "../../value/value.ts";
import { settingArgs, variablesFor } from "./setters.ts";

const givenBy = ({ name, value }: { name: string; value: Value }): Dict =>
  isDict(value) ? value : new Map([[name, value]]);

export const setenv = defineState({
  doc: "Set environment variables for the states that follow in this run.",
  args: {
    name: arg.string("The variable, or any label if `value` is a mapping."),
    value: arg.value("Text, or False; or a mapping of those by name."),
    ...settingArgs,
  },
  observe: (args) => ({ wanted: variablesFor(givenBy(args), args), present: dict(process.env) }),
  plan(args, { wanted, present }) {
    const differing = new Map([...wanted].filter(([name, value]) => (present.get(name) ?? null) !== value));
    if (differing.size === 0) return unchanged("The variables are already set");
    const { false_unsets, clear_all, update_minion } = args;
    const keywords = dict({ environ: givenBy(args), false_unsets, clear_all, update_minion });
    return {
      kind: "change",
      steps: [{ op: "call", name: "environ.setenv", keywords }],
      // As in Salt, this is not pending: the host stays as it is, and every run has it to do again.
      predicted: { result: true, comment: "The variables would be set", changes: differing },
      applied: () => ({ result: true, comment: "The variables were set", changes: wanted }),
    };
  },
});
