// Reading the kernel's rules through nft, and the nft commands that change them.
import type { Step } from "../../declare/steps.ts";
import { query, runTool } from "../../host/query.ts";
import { arg } from "../../value/arg.ts";
import { Failure, Missing } from "../../value/failure.ts";
import { str } from "../../value/repr.ts";

/** Salt's names, and nft's. */
const FAMILIES = new Map([
  ["ipv4", "ip"],
  ["ip4", "ip"],
  ["ipv6", "ip6"],
  ...["ip", "ip6", "inet", "arp", "bridge", "netdev"].map((name) => [name, name] as const),
]);

export const familyArg = arg
  .custom("The address family.", `one of ${[...FAMILIES.keys()].join(", ")}`, (value) => FAMILIES.get(str(value)))
  .default("ipv4");

/** nft parses its words as one script, so a name must not be able to end a command. */
export const nameArg = (doc: string) =>
  arg.custom(doc, "a name of letters, digits and _ . / -", (value) =>
    value !== null && /^[A-Za-z_][\w./-]*$/.test(str(value)) ? str(value) : undefined,
  );

export const ruleText = (text: string): string | undefined => (/[;#\p{Cc}]/u.test(text) ? undefined : text);

export interface Table {
  readonly family: string;
  readonly table: string;
}

export interface Chain extends Table {
  readonly chain: string;
}

export interface Rule {
  readonly text: string;
  readonly handle: number;
}

export interface ChainListing {
  /** Undefined for a chain that is on no hook. */
  readonly base: { readonly definition: string; readonly policy: string } | undefined;
  readonly rules: readonly Rule[];
}

export const tableName = ({ family, table }: Table): string => `${family} ${table}`;
export const chainName = (place: Chain): string => `${tableName(place)} ${place.chain}`;

export const nftStep = (script: string): Step => ({ op: "tool", argv: ["nft", "-f", "-"], stdin: `${script}\n` });
export const nft = (script: string): string => runTool(["nft", "-f", "-"], { stdin: `${script}\n` }).stdout;

function list(what: string): string | undefined {
  const { retcode, stdout, stderr } = query(["nft", "--stateless", "--handle", `list ${what}`]);
  if (retcode === 0) return stdout;
  if (stderr.includes("No such file or directory")) return undefined;
  throw new Failure(`nft cannot list ${what}: ${stderr}`);
}

export const listTable = (place: Table): string | undefined => list(`table ${tableName(place)}`);

export function listChain(place: Chain): ChainListing | undefined {
  const listing = list(`chain ${chainName(place)}`);
  return listing === undefined ? undefined : parseChain(listing);
}

export function existingChain(place: Chain): ChainListing {
  const listing = listChain(place);
  if (!listing) throw new Missing(`There is no chain ${chainName(place)}.`);
  return listing;
}

function parseChain(listing: string): ChainListing {
  const [, definition, policy] = /^\t\t(type .*;) policy (\w+);$/m.exec(listing) ?? [];
  const rules = Array.from(listing.matchAll(/^\t\t(.*) # handle (\d+)$/gm), ([, text = "", handle]) => ({
    text,
    handle: Number(handle),
  }));
  return { base: definition && policy ? { definition, policy } : undefined, rules };
}

const LOAD_THEN_LIST = 'nft -f - && nft --stateless --handle "list chain $0"';

/**
 * nft rewrites a rule as it loads it: `dport { ssh }` comes back as `dport 22`. So the rule is added to a copy of its
 * table in a network namespace of its own, and read back. Where that cannot be done, it is compared as written.
 */
export function findRule(place: Chain, { rules }: ChainListing, rule: string): Rule | undefined {
  if (rules.length === 0) return undefined;
  const stdin = `${listTable(place)}\nadd rule ${chainName(place)} ${rule}\n`;
  const copy = query(["unshare", "--net", "sh", "-c", LOAD_THEN_LIST, chainName(place)], { stdin });
  const canonical = copy.retcode === 0 ? parseChain(copy.stdout).rules.at(-1)?.text : rule;
  return rules.find(({ text }) => text === canonical);
}

export interface Hook {
  readonly table_type: string | undefined;
  readonly hook: string | undefined;
  readonly priority: string | undefined;
}

export const hookArgs = {
  table_type: arg.oneOf("The type of a base chain.", ["filter", "route", "nat"]).optional(),
  hook: nameArg("Its hook, such as input.").optional(),
  priority: arg
    .custom("Its priority.", "a number or a priority's name", (value) =>
      value === null ? undefined : ruleText(str(value)),
    )
    .optional(),
};

export function addChainScript(place: Chain, { table_type, hook, priority }: Hook): string {
  const given = [table_type, hook, priority].filter((part) => part !== undefined).length;
  if (given === 0) return `add chain ${chainName(place)}`;
  if (given < 3) throw new Failure("A base chain needs all of table_type, hook and priority.");
  return `add chain ${chainName(place)} { type ${table_type} hook ${hook} priority ${priority}; }`;
}

export function policyScript(place: Chain, { base }: ChainListing, policy: string): string {
  if (!base) throw new Failure(`The chain ${chainName(place)} is on no hook, so it has no policy.`);
  return `add chain ${chainName(place)} { ${base.definition} policy ${policy}; }`;
}

export const policyArg = arg.custom("The verdict for packets that no rule decides.", "accept or drop", (value) =>
  ["accept", "drop"].find((policy) => policy === str(value).toLowerCase()),
);

export const flushScript = (place: Table, chain: string | undefined): string =>
  chain === undefined ? `flush table ${tableName(place)}` : `flush chain ${chainName({ ...place, chain })}`;
