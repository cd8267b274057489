// The host's interfaces and their addresses.
import { defineFunction } from "../../declare/function.ts";
import { fnmatch } from "../../formats/fnmatch.ts";
import {
  addressText,
  compareAddresses,
  type IpNetwork,
  type IpVersion,
  networkText,
  parseNetwork,
} from "../../formats/ip.ts";
import { isOfKind } from "../../formats/ip-kinds.ts";
import { type NetworkInterface, networkInterfaces } from "../../host/network.ts";
import { arg } from "../../value/arg.ts";
import { Failure } from "../../value/failure.ts";
import { type Dict, dict, type Value } from "../../value/value.ts";
import { subnetTest } from "./arguments.ts";

const inet = ({ ipv4 }: NetworkInterface): Dict[] =>
  ipv4.map(({ address, netmask, broadcast = null, label }) => dict({ address, netmask, broadcast, label }));

const inet6 = ({ ipv6 }: NetworkInterface): Dict[] =>
  ipv6.map(({ address, prefixLength, scope }) => dict({ address, prefixlen: String(prefixLength), scope }));

const unlessEmpty = (items: Value[]): Value[] | undefined => (items.length > 0 ? items : undefined);

const interfaces = defineFunction({
  doc: "Every interface, with its state and addresses.",
  args: {},
  run: () =>
    new Map(
      networkInterfaces().map((found) => [
        found.name,
        dict({
          up: found.isUp,
          hwaddr: found.hardwareAddress,
          inet: unlessEmpty(inet(found)),
          inet6: unlessEmpty(inet6(found)),
        }),
      ]),
    ),
});

/** Salt returns its complaint about an unknown interface as the value, which then ends up in a managed file. */
const ofInterface = (doc: string, read: (found: NetworkInterface) => Value | undefined) =>
  defineFunction({
    doc,
    example: "eth0",
    args: { iface: arg.string("The interface's name.") },
    run({ iface }) {
      const all = networkInterfaces();
      const found = all.find(({ name }) => name === iface);
      if (!found)
        throw new Failure(`There is no interface '${iface}'. There are ${all.map(({ name }) => name).join(", ")}.`);
      return read(found) ?? "";
    },
  });

interface Selection {
  readonly interface?: readonly string[] | undefined;
  readonly include_loopback?: boolean;
}

/** In ascending order. */
function ownAddresses(version: IpVersion, { interface: names = ["*"], include_loopback }: Selection): IpNetwork[] {
  const globs = names.flatMap((name) => name.split(/\s*,\s*/));
  return networkInterfaces()
    .filter(({ name }) => globs.some((glob) => fnmatch(name, glob)))
    .flatMap(({ ipv4, ipv6 }) => (version === 4 ? ipv4 : ipv6).map((own) => `${own.address}/${own.prefixLength}`))
    .flatMap((text) => parseNetwork(text) ?? [])
    .filter((address) => include_loopback || !isOfKind(address, "loopback"))
    .sort(compareAddresses);
}

const names = arg.strings("Names or globs of the interfaces to look at; by default, all.").optional();

const addressLister = (version: IpVersion) =>
  defineFunction({
    doc: `The host's IPv${version} addresses.`,
    example: "eth0",
    args: {
      interface: names,
      include_loopback: arg.boolean("Include loopback addresses.").default(false),
      cidr: arg.string("Only those in this network.").optional(),
      type: arg.oneOf("Only those of this kind.", ["public", "private"]).optional(),
    },
    run(args, { log }) {
      const found = ownAddresses(version, args)
        .filter(args.cidr ? subnetTest(args.cidr, log) : () => true)
        .filter((address) => !args.type || isOfKind(address, args.type));
      return [...new Set(found.map(addressText))];
    },
  });

const subnetLister = (version: IpVersion) =>
  defineFunction({
    doc: `The IPv${version} networks that the host is on.`,
    args: { interfaces: names },
    run: (args) => [...new Set(ownAddresses(version, { interface: args.interfaces }).map(networkText))],
  });

const in_subnet = defineFunction({
  doc: "Whether the host has an address in a network.",
  example: "10.0.0.0/16",
  args: { cidr: arg.string("The network.") },
  run: ({ cidr }, { log }) => [...ownAddresses(4, {}), ...ownAddresses(6, {})].some(subnetTest(cidr, log)),
});

const hw_addr = ofInterface("The hardware address of an interface.", ({ hardwareAddress }) => hardwareAddress);
const [ip_addrs, ip_addrs6] = [addressLister(4), addressLister(6)];

export const interfaceFunctions = {
  interfaces,
  interface: ofInterface("The IPv4 addresses of an interface, with their netmasks.", (found) =>
    unlessEmpty(inet(found)),
  ),
  interface_ip: ofInterface("The first IPv4 address of an interface.", ({ ipv4 }) => ipv4[0]?.address),
  hw_addr,
  hwaddr: hw_addr,
  ip_addrs,
  ipaddrs: ip_addrs,
  ip_addrs6,
  ipaddrs6: ip_addrs6,
  subnets: subnetLister(4),
  subnets6: subnetLister(6),
  in_subnet,
};
