// Grains for addresses, gateways and name servers.
import { type Dict, dict, type Value } from "../../value/value.ts";
import { type NetworkInterface, networkInterfaces, routes } from "../network.ts";
import { systemRows } from "../system-file.ts";

const ipv4Of = ({ ipv4 }: NetworkInterface) => ipv4.map(({ address }) => address);
const ipv6Of = ({ ipv6 }: NetworkInterface) => ipv6.map(({ address }) => address);

export function networkGrains() {
  const interfaces = networkInterfaces();
  const byName = (pick: (each: NetworkInterface) => Value, among = interfaces): Dict =>
    new Map(among.map((each) => [each.name, pick(each)]));
  const defaults = routes().filter(({ prefixLength }) => prefixLength === 0);
  const gateway = (family: 4 | 6) => {
    const route = defaults.find((each) => each.family === family);
    return route?.gateway ?? route !== undefined;
  };
  return {
    ipv4: inNumericOrder(interfaces.flatMap(ipv4Of)),
    ipv6: inNumericOrder(interfaces.flatMap(ipv6Of)),
    ip_interfaces: byName((each) => [...ipv4Of(each), ...ipv6Of(each)]),
    ip4_interfaces: byName(ipv4Of),
    ip6_interfaces: byName(ipv6Of),
    hwaddr_interfaces: byName(
      ({ hardwareAddress = "" }) => hardwareAddress,
      interfaces.filter(({ hardwareAddress }) => hardwareAddress),
    ),
    ip_gw: defaults.length > 0,
    ip4_gw: gateway(4),
    ip6_gw: gateway(6),
    dns: resolverSettings(systemRows("/etc/resolv.conf")),
  };
}

function inNumericOrder(addresses: readonly string[]): string[] {
  const sortKey = (address: string) =>
    address
      .replace("::", ":".repeat(Math.max(2, 10 - address.split(":").length)))
      .split(/[.:]/)
      .map((part) => part.padStart(4, "0"))
      .join("");
  return [...new Set(addresses)].sort((a, b) => (sortKey(a) < sortKey(b) ? -1 : 1));
}

function resolverSettings(rows: readonly (readonly string[])[]): Dict {
  const all = (keyword: string) => rows.filter(([first]) => first === keyword).map((row) => row.slice(1));
  const nameservers = [...new Set(all("nameserver").flatMap((words) => words.slice(0, 1)))];
  return dict({
    nameservers,
    ip4_nameservers: nameservers.filter((address) => !address.includes(":")),
    ip6_nameservers: nameservers.filter((address) => address.includes(":")),
    sortlist: all("sortlist").flat(),
    domain: all("domain").at(-1)?.[0] ?? "",
    search: all("search").at(-1) ?? [],
    options: [...new Set(all("options").flat())],
  });
}
