// Settings for how the commands print results.
import { type ArgValues, arg } from "../value/arg.ts";

const STATE_OUTPUT = /^(full|terse|mixed|changes|filter)(_id)?$/i;

export const outputKeys = {
  output: arg.string("The outputter, such as nested, highstate, json, yaml, txt, raw or quiet.").optional(),
  output_indent: arg.integer("Indentation of JSON and YAML. Below zero, they are compact.").optional(),
  output_file: arg.string("Write the output to this file instead of stdout.").optional(),
  output_file_append: arg.boolean("Add to the output file instead of emptying it.").default(false),
  color: arg.boolean("Use colour on a terminal.").default(true),
  force_color: arg.boolean("Use colour even in a pipe or file.").default(false),
  strip_colors: arg.boolean("Print each escape character in a return as a question mark.").default(true),
  state_output: arg
    .custom(
      "How much of each state to print: full, terse, mixed, changes or filter. Add _id to print ids for names.",
      "full, terse, mixed, changes or filter, with or without _id",
      (value) => (typeof value === "string" && STATE_OUTPUT.test(value) ? value.toLowerCase() : undefined),
    )
    .default("full"),
  state_verbose: arg.boolean("Also print states that changed nothing.").default(true),
  state_output_diff: arg.boolean("Print only states that changed something or did not succeed.").default(false),
  state_output_profile: arg.boolean("Print when each state started and how long it took.").default(true),
  state_output_pct: arg.boolean("Print the shares of states that succeeded and failed.").default(false),
  state_output_exclude: arg.list("With `filter`, the results to leave out: True, False or None.").default([]),
  state_output_terse: arg.list("With `filter`, the results to print on one line.").default([]),
  state_tabular: arg.boolean("Align one-line states in columns.").default(false),
  state_compress_ids: arg.boolean("Print the states of one id that have the same result as one.").default(false),
};

export type OutputSettings = ArgValues<typeof outputKeys>;
