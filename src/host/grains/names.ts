// The host's names. /etc/hosts usually answers; only when it does not is the resolver asked, and not for long.
import { hostname } from "node:os";
import { limits } from "../../config/limits.ts";
import { networkInterfaces } from "../network.ts";
import { findProgram } from "../program-path.ts";
import { systemRows } from "../system-file.ts";

export interface Resolved {
  readonly fqdn: string;
  readonly addresses: readonly string[];
}

/** `rows` are those of a hosts file: an address, the canonical name, then aliases. */
export function resolveInHosts(name: string, rows: readonly (readonly string[])[]): Resolved | undefined {
  const naming = (wanted: string) =>
    rows.filter((row) => row.slice(1).some((alias) => alias.toLowerCase() === wanted.toLowerCase()));
  const fqdn = naming(name)[0]?.[1];
  return fqdn === undefined
    ? undefined
    : { fqdn, addresses: [...new Set(naming(fqdn).map(([address = ""]) => address))] };
}

const answers = new Map<string, Resolved>();

/** The resolver cannot be interrupted inside this process, so `getent` asks it. */
function askResolver(name: string): Resolved {
  const getent = findProgram("getent");
  // Left to itself, Bun passes on the environment as it was at the start.
  const options = { env: process.env, timeout: limits.hostLookupMsMax, killSignal: "SIGKILL" };
  const text = getent ? Bun.spawnSync([getent, "ahosts", "--", name], options).stdout.toString() : "";
  const rows = text
    .split("\n")
    .filter(Boolean)
    .map((line) => line.split(/\s+/));
  return { fqdn: rows[0]?.[2] || name, addresses: [...new Set(rows.map(([address = ""]) => address))] };
}

function resolveHost(name: string): Resolved {
  const listed = resolveInHosts(name, systemRows("/etc/hosts"));
  if (listed) return listed;
  const answer = answers.get(name) ?? askResolver(name);
  answers.set(name, answer);
  return answer;
}

export function nameGrains() {
  const name = hostname();
  const { fqdn, addresses } = resolveHost(name);
  const [host = "", ...domain] = fqdn.split(".");
  return {
    localhost: name,
    nodename: name,
    fqdn,
    host,
    domain: domain.join("."),
    fqdn_ip4: addresses.filter((address) => !address.includes(":")),
    fqdn_ip6: addresses.filter((address) => address.includes(":")),
    // As with Salt's `enable_fqdns_grains: False`: filling it takes a reverse lookup for every address.
    fqdns: [],
  };
}

/** The fully qualified name; failing that, the first name or address that is not loopback's. */
export function defaultMinionId(): string {
  const isOwn = (name: string) => !/^(localhost|ip6-|127\.|$)/.test(name);
  const addresses = () => networkInterfaces().flatMap(({ ipv4 }) => ipv4.map(({ address }) => address));
  return [resolveHost(hostname()).fqdn, hostname()].find(isOwn) ?? addresses().find(isOwn) ?? "localhost";
}
