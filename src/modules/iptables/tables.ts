// Reading the kernel's rules through iptables, and the command lines that change them.
import { operand, query, runTool } from "../../host/query.ts";
import { arg } from "../../value/arg.ts";
import { Failure, Missing } from "../../value/failure.ts";
import { str } from "../../value/repr.ts";
import type { Dict } from "../../value/value.ts";

export const family = arg.oneOf("The address family.", ["ipv4", "ipv6"]).default("ipv4");
export const table = arg.string("The table.").default("filter");
export const chain = arg.custom("The chain.", "a chain's name", (value) =>
  value === null ? undefined : operand("a chain", str(value)),
);

export interface Table {
  readonly family: "ipv4" | "ipv6";
  readonly table: string;
}

const program = (family: Table["family"]) => (family === "ipv6" ? "ip6tables" : "iptables");

/** Seconds to wait for another program's hold on the rules. */
const LOCK_SECONDS = "30";

export const command = ({ family, table }: Table, ...words: readonly string[]): string[] => [
  program(family),
  "-w",
  LOCK_SECONDS,
  "-t",
  table,
  ...words,
];

/** The chain's policy or declaration, then its rules. Undefined if there is no such chain. */
export function listChain(place: Table, chain: string): string[] | undefined {
  const { retcode, stdout, stderr } = query(command(place, "-S", chain));
  if (retcode > 1) throw new Failure(`iptables cannot list ${chain}: ${stderr}`);
  return retcode === 0 ? stdout.split("\n") : undefined;
}

export function existingChain(place: Table, chain: string): string[] {
  const lines = listChain(place, chain);
  if (!lines) throw new Missing(`There is no chain ${chain} in the table ${place.table}.`);
  return lines;
}

export const policyOf = ([first = ""]: readonly string[]): string | undefined => /^-P \S+ (\w+)/.exec(first)?.[1];

export function hasRule(place: Table, chain: string, words: readonly string[]): boolean {
  const { retcode, stderr } = query(command(place, "-C", chain, ...words));
  if (retcode <= 1) return retcode === 0;
  const lacksTarget = /does ?n[o']t exist|Couldn't load target/.test(stderr);
  throw new (lacksTarget ? Missing : Failure)(`iptables refuses the rule: ${stderr.split("\nTry")[0]}`);
}

/** A negative position counts from the end, and -1 is after the last rule. */
export const rulePosition = (lines: readonly string[], position: number): string =>
  String(position < 0 ? Math.max(1, lines.length + position + 1) : position);

export const dumpRules = (family: Table["family"]): string => `${runTool([`${program(family)}-save`]).stdout}\n`;

/** Where each distribution's boot service reads the rules of IPv4 and of IPv6. */
const RULE_FILES = new Map([
  ["Debian", ["/etc/iptables/rules.v4", "/etc/iptables/rules.v6"]],
  ["RedHat", ["/etc/sysconfig/iptables", "/etc/sysconfig/ip6tables"]],
  ["Arch", ["/etc/iptables/iptables.rules", "/etc/iptables/ip6tables.rules"]],
  ["Alpine", ["/etc/iptables/rules-save", "/etc/iptables/rules6-save"]],
]);

export function ruleFile(grains: Dict, family: Table["family"]): string {
  const system = str(grains.get("os_family") ?? "");
  const path = RULE_FILES.get(system)?.[family === "ipv6" ? 1 : 0];
  if (!path) throw new Failure(`saltbox does not know where ${system} keeps its rules. Name a file to save to.`);
  return path;
}
