// The minion's settings, which `saltbox call` and job processes use too.
import { type ArgValues, arg } from "../value/arg.ts";
import type { Dict } from "../value/value.ts";
import { type Configured, configure } from "./configure.ts";
import { sharedKeys } from "./shared.ts";

export const minionKeys = {
  ...sharedKeys("minion"),
  id: arg.string("The minion's name; by default, the host's fully qualified name.").default(""),
  master: arg.strings("The master's name or address. The entries of a list are tried in turn.").default("salt"),
  master_finger: arg.string("The fingerprint that the master's key must have on first contact.").optional(),
  file_client: arg.oneOf("With `local`, `saltbox call` needs no master.", ["remote", "local"]).default("remote"),
  grains: arg.dict("Static grains.").default(new Map()),
  saltenv: arg.string("The one file environment to use.").optional(),
  test: arg.boolean("Make every state run a dry run, unless it is given test=False.").default(false),
  process_count_max: arg.integer("How many jobs run at once; the rest wait. -1 means the default.", -1).default(32),
  spool_bytes_max: arg.integer("New jobs are refused while unsent returns take more than this.", 1).default(2 ** 30),
};

export type MinionConfig = ArgValues<typeof minionKeys> & Configured;

export const minionConfig = (given: Dict): MinionConfig => configure(minionKeys, given);

/** The same configuration with some keys changed. */
export const withOptions = (config: MinionConfig, changes: Dict): MinionConfig =>
  minionConfig(new Map([...config.options, ...changes]));
