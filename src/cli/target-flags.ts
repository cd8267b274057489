// The flags that say how a target is to be read.
import type { TargetType } from "../target/index.ts";
import { arg } from "../value/arg.ts";
import { type FlagValues, flag, flagGroup, UsageFailure } from "./flags.ts";

const typeFlags = {
  pcre: flag.switch("-E, --pcre", "TARGET is a regular expression over ids."),
  list: flag.switch("-L, --list", "TARGET is a list of ids: web1,web2."),
  grain: flag.switch("-G, --grain", "TARGET is a grain and a glob: os:Deb*."),
  grain_pcre: flag.switch("-P, --grain-pcre", "TARGET is a grain and a regular expression."),
  pillar: flag.switch("-I, --pillar", "TARGET is a pillar key and a glob."),
  pillar_pcre: flag.switch("-J, --pillar-pcre", "TARGET is a pillar key and a regular expression."),
  label: flag.switch("--label", "TARGET is a label and a glob: role:db."),
  ipcidr: flag.switch("-S, --ipcidr", "TARGET is an address or a subnet."),
  nodegroup: flag.switch("-N, --nodegroup", "TARGET is a name from the master's nodegroups."),
  compound: flag.switch("-C, --compound", "TARGET joins others: 'G@os:Debian and not web*'."),
} satisfies Partial<Record<TargetType, unknown>>;

export const targetFlags = flagGroup("Target (by default, a glob over ids)", {
  ...typeFlags,
  delimiter: flag.value("--delimiter=TEXT", arg.string("What separates nested keys, in place of ':'.").optional()),
  range: flag.unsupported("-R, --range", "saltbox talks to no range server."),
});

export function readTarget(flags: FlagValues<typeof targetFlags>, word: string) {
  const [targetType = "glob", other] = (Object.keys(typeFlags) as (keyof typeof typeFlags)[]).filter(
    (type) => flags[type],
  );
  if (other) throw new UsageFailure(`A target has one type, not both ${targetType} and ${other}. Join them with -C.`);
  const target = targetType === "list" ? word.split(/[,\s]+/).filter((id) => id !== "") : word;
  return { target, targetType: targetType as TargetType, delimiter: flags.delimiter };
}

export const NO_MATCH = "No minions matched the target. No job was made; 'saltbox key' lists the accepted ids.";

/** As in Salt. */
export const STATUS_NO_MATCH = 2;
