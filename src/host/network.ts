// The host's network interfaces and routes, as the kernel shows them.
import { networkInterfaces as runningInterfaces } from "node:os";
import { systemFolder, systemRows, systemText } from "./system-file.ts";

export interface Ipv4Address {
  readonly address: string;
  readonly prefixLength: number;
  readonly netmask: string;
  /** Undefined on loopback, and in a /31 or /32. */
  readonly broadcast: string | undefined;
  /** The interface's name, or an alias such as `eth0:1`. */
  readonly label: string;
}

export interface Ipv6Address {
  readonly address: string;
  readonly prefixLength: number;
  readonly scope: string;
}

export interface NetworkInterface {
  readonly name: string;
  readonly isUp: boolean;
  readonly hardwareAddress: string | undefined;
  readonly ipv4: readonly Ipv4Address[];
  readonly ipv6: readonly Ipv6Address[];
}

export interface Route {
  readonly family: 4 | 6;
  readonly destination: string;
  readonly prefixLength: number;
  /** Undefined for a network that is reached directly. */
  readonly gateway: string | undefined;
  readonly interfaceName: string;
  readonly metric: number;
}

const INTERFACE_UP = 0x1;
const ROUTE_REJECTS = 0x200;
const ROUTE_LOCAL = 0x80000000;
const IPV6_SCOPES = new Map([
  ["10", "host"],
  ["20", "link"],
  ["40", "site"],
]);

/** Every interface, with or without addresses, in the kernel's order. */
export function networkInterfaces(): NetworkInterface[] {
  const ipv4 = ipv4Addresses();
  const ipv6 = systemRows("/proc/net/if_inet6");
  const attribute = (name: string, key: string) => systemText(`/sys/class/net/${name}/${key}`);
  // Unlike /sys, this list belongs to our own network namespace.
  const names = systemRows("/proc/net/dev").flatMap(([first = ""]) => first.match(/^(.+):/)?.[1] ?? []);
  return (names.length > 0 ? names : systemFolder("/sys/class/net"))
    .map((name) => ({ name, index: Number(attribute(name, "ifindex") ?? 0) }))
    .sort((a, b) => a.index - b.index)
    .map(({ name }) => ({
      name,
      isUp: (Number(attribute(name, "flags") ?? INTERFACE_UP) & INTERFACE_UP) !== 0,
      hardwareAddress: attribute(name, "address") || undefined,
      ipv4: ipv4.filter(({ label }) => label === name || label.startsWith(`${name}:`)),
      ipv6: ipv6
        .filter((row) => row[5] === name)
        .sort((a, b) => Number(a[3]) - Number(b[3]))
        .map(([hex = "", , length = "", scope = ""]) => ({
          address: ipv6Text(hex),
          prefixLength: Number.parseInt(length, 16),
          scope: IPV6_SCOPES.get(scope) ?? "global",
        })),
    }));
}

function ipv4Addresses(): Ipv4Address[] {
  const found = Object.entries(runningInterfaces()).flatMap(([label, entries = []]) =>
    entries
      .filter(({ family }) => family === "IPv4")
      .map(({ address, netmask }) => ipv4Address(label, address, onesIn(ipv4Number(netmask)))),
  );
  // The runtime leaves out an interface with no carrier, such as an idle bridge. Its route gives its address away.
  const idleRoutes = ipv4Routes().filter(
    (route) => route.gateway === undefined && !found.some(({ label }) => label.split(":")[0] === route.interfaceName),
  );
  if (idleRoutes.length === 0) return found;
  for (const [, address = ""] of (systemText("/proc/net/fib_trie") ?? "").matchAll(/([\d.]+)\s+\/32 host LOCAL/g)) {
    const route = idleRoutes.find(
      ({ destination, prefixLength }) => ipv4Text(ipv4Number(address) & maskOf(prefixLength)) === destination,
    );
    if (route && !found.some((known) => known.address === address)) {
      found.push(ipv4Address(route.interfaceName, address, route.prefixLength));
    }
  }
  return found;
}

function ipv4Address(label: string, address: string, prefixLength: number): Ipv4Address {
  const mask = maskOf(prefixLength);
  const broadcast = prefixLength < 31 && label !== "lo" ? ipv4Text(ipv4Number(address) | ~mask) : undefined;
  return { address, prefixLength, netmask: ipv4Text(mask), broadcast, label };
}

/** The routes of the main table, the preferred ones first. */
export const routes = (): Route[] => [...ipv4Routes(), ...ipv6Routes()].sort((a, b) => a.metric - b.metric);

function ipv4Routes(): Route[] {
  const number = (hex: string) => Buffer.from(hex, "hex").readUInt32LE();
  return systemRows("/proc/net/route")
    .slice(1)
    .map(([interfaceName = "", destination = "", gateway = "", , , , metric, mask = ""]) => ({
      family: 4,
      destination: ipv4Text(number(destination)),
      prefixLength: onesIn(number(mask)),
      gateway: number(gateway) === 0 ? undefined : ipv4Text(number(gateway)),
      interfaceName,
      metric: Number(metric),
    }));
}

const ipv6Routes = (): Route[] =>
  systemRows("/proc/net/ipv6_route")
    .filter((row) => (Number.parseInt(row[8] ?? "", 16) & (ROUTE_REJECTS | ROUTE_LOCAL)) === 0)
    .map(([destination = "", length = "", , , gateway = "", metric = "", , , , interfaceName = ""]) => ({
      family: 6,
      destination: ipv6Text(destination),
      prefixLength: Number.parseInt(length, 16),
      gateway: /^0+$/.test(gateway) ? undefined : ipv6Text(gateway),
      interfaceName,
      metric: Number.parseInt(metric, 16),
    }));

const maskOf = (prefixLength: number): number => (prefixLength === 0 ? 0 : -1 << (32 - prefixLength));
const onesIn = (mask: number): number => Math.clz32(~mask);
const ipv4Number = (text: string): number => text.split(".").reduce((sum, part) => (sum << 8) | Number(part), 0);
const ipv4Text = (number: number): string => [24, 16, 8, 0].map((shift) => (number >>> shift) & 255).join(".");

/** The URL parser writes an address in its shortest form. */
const ipv6Text = (hex: string): string => new URL(`http://[${hex.replace(/.{4}(?!$)/g, "$&:")}]`).hostname.slice(1, -1);
