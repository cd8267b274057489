// The arguments that the `state` functions share.
import { arg } from "../../value/arg.ts";
import { str } from "../../value/repr.ts";
import { isDict, isInt, itemsOf, type Value } from "../../value/value.ts";

/** A list, or text with commas. */
const entriesOf = (value: Value): readonly Value[] =>
  itemsOf(value) ??
  (isDict(value)
    ? [value]
    : str(value)
        .split(",")
        .map((part) => part.trim())
        .filter(Boolean));

export const namesOf = (value: Value): string[] | undefined =>
  value === null || isDict(value) ? undefined : entriesOf(value).map(str);

export const namesArg = (doc: string) => arg.custom(doc, "a list of names, or names with commas between", namesOf);

const toAheadMax = (value: Value): number | undefined =>
  typeof value === "boolean" ? (value ? Infinity : 0) : isInt(value) ? Number(value) || Infinity : undefined;

const isResultName = (value: Value): boolean => ["True", "False", "None"].includes(str(value));

export const mods = namesArg("The SLS files, by name or glob.");

export const test = arg.boolean("Report what would change, and change nothing.").optional();

export const queue = arg
  .custom(
    "Wait for earlier runs instead of failing. A number waits only while fewer than that many are ahead.",
    "True, False or a number",
    toAheadMax,
  )
  .optional();

/** Functions that only compile are never refused, so they have no need to wait. */
export const idleQueue = arg.value("Has no effect: this function may run beside a state run.").optional();

export const exclude = arg
  .custom("SLS globs, or a list of {sls: GLOB} and {id: ID}, to leave out.", "a list", (value) =>
    value === null ? undefined : entriesOf(value),
  )
  .default([]);

export const stateEvents = arg.boolean("Send an event to the master as each state finishes.").optional();

export const terse = arg
  .custom(
    "Return only the states that changed or did not succeed. A list of results is for `state_output: filter` instead.",
    "True, False, or results with commas between",
    (value) => (typeof value === "boolean" ? value : entriesOf(value).every(isResultName) ? false : undefined),
  )
  .default(false);

export const snapshotArgs = {
  saltenv: arg.string("The file environment.").optional(),
  pillarenv: arg.string("The pillar environment.").optional(),
  pillar: arg.dict("Values to merge over the pillar.").optional(),
  concurrent: arg.boolean("Run even while another state run is in progress.").default(false),
  pillar_enc: arg.unsupported("Keep encrypted values in the pillar tree, with the gpg renderer."),
  localconfig: arg.unsupported("Give saltbox call a configuration folder with -c."),
};

export const runArgs = {
  ...snapshotArgs,
  mock: arg.boolean("Go through the states in order, but call none.").default(false),
  force: arg.unsupported("A run never goes on with a pillar that failed to compile."),
  cache: arg.unsupported("Every run compiles afresh."),
};
