// The settings of the reactor.
import { arg } from "../value/arg.ts";
import { isDict, itemsOf, type Value } from "../value/value.ts";

export interface ReactorRule {
  /** A glob over tags. */
  readonly tags: string;
  readonly files: readonly string[];
}

/** A job's record has room for depths below this. */
export const DEPTHS = 1000;

const isLocation = (file: Value): file is string => typeof file === "string" && /^(?:\/|salt:\/\/)/.test(file);

function toRules(value: Value): ReactorRule[] | undefined {
  const entries = isDict(value) ? [value] : itemsOf(value);
  if (!entries?.every(isDict)) return undefined;
  const rules: ReactorRule[] = [];
  for (const [tags, given] of entries.flatMap((entry) => [...entry])) {
    const files = itemsOf(given ?? []) ?? [given];
    if (typeof tags !== "string" || !files.every(isLocation)) return undefined;
    rules.push({ tags, files });
  }
  return rules;
}

const RULES = "a list in which each tag has its files, as absolute paths or salt:// addresses";

export const reactorRules = arg.custom("The rules in a file of their own.", RULES, toRules).default([]);

export const reactorKeys = {
  reactor: arg
    .custom(
      "Globs over event tags, each with its reaction files; or the path of a file that holds this list.",
      `${RULES}; or the absolute path of a file with that list`,
      (value) => (typeof value === "string" && value.startsWith("/") ? value : toRules(value)),
    )
    .default([]),
  reactor_depth_max: arg.integer("How many reactions may follow from one another.", 1, DEPTHS - 1).default(10),
  reactor_rate_max: arg
    .number("Jobs a second that one reaction file may start; further events wait.", 0.01)
    .default(100),
  reactor_minion_rate_max: arg.number("The same, for the events of one minion.", 0.01).default(20),
};
