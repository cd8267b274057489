// Arithmetic on IP addresses. Nothing here looks at the host.
import { defineFunction } from "../../declare/function.ts";
import {
  addressText,
  firstAddress,
  lastAddress,
  netmaskOf,
  networkText,
  parseNetwork,
  widthOf,
} from "../../formats/ip.ts";
import { isOfKind } from "../../formats/ip-kinds.ts";
import { arg } from "../../value/arg.ts";
import { ArgumentFailure } from "../../value/failure.ts";
import { dict } from "../../value/value.ts";
import { addressArg, networkArg, subnetTest } from "./arguments.ts";

const ip_addr = addressArg("The address.");

export const calc_net = defineFunction({
  doc: "The network that an address is in, with its prefix length.",
  example: "172.17.0.5 255.255.255.240",
  args: {
    ip_addr: arg.string("The address, with or without a prefix length."),
    netmask: arg.string("A netmask or prefix length.").optional(),
  },
  run(args) {
    const written = args.netmask === undefined ? args.ip_addr : `${args.ip_addr}/${args.netmask}`;
    const network = parseNetwork(written);
    if (!network) throw new ArgumentFailure(`'${written}' is not an IP address or network.`);
    return networkText(network);
  },
});

export const convert_cidr = defineFunction({
  doc: "The first address, netmask and broadcast address of a network.",
  example: "172.31.0.0/16",
  args: { cidr: networkArg },
  run: ({ cidr }) =>
    dict({
      network: addressText(firstAddress(cidr)),
      netmask: addressText(netmaskOf(cidr)),
      broadcast: addressText(lastAddress(cidr)),
    }),
});

export const ip_in_subnet = defineFunction({
  doc: "Whether an address is in a network.",
  example: "172.17.0.4 172.16.0.0/12",
  args: { ip_addr: arg.list("The address, or several of which one must be."), cidr: arg.string("The network.") },
  run: (args, { log }) => args.ip_addr.map((item) => ip_addr.read("ip_addr", item)).some(subnetTest(args.cidr, log)),
});

export const is_private = defineFunction({
  doc: "Whether an address is in a range that the internet does not route.",
  example: "10.0.0.3",
  args: { ip_addr },
  run: (args) => isOfKind(args.ip_addr, "private"),
});

export const is_loopback = defineFunction({
  doc: "Whether an address is a loopback address.",
  example: "127.0.0.1",
  args: { ip_addr },
  run: (args) => isOfKind(args.ip_addr, "loopback"),
});

export const reverse_ip = defineFunction({
  doc: "The name of an address's PTR record.",
  example: "172.17.0.4",
  args: { ip_addr },
  run({ ip_addr: address }) {
    if (address.version === 4) return `${addressText(address).split(".").reverse().join(".")}.in-addr.arpa`;
    return `${[...address.bits.toString(16).padStart(widthOf(6) / 4, "0")].reverse().join(".")}.ip6.arpa`;
  },
});

export const iphexval = defineFunction({
  doc: "An address in hex, as PXE names its files.",
  example: "10.0.0.1",
  args: { ip: ip_addr },
  run: ({ ip }) =>
    ip.bits
      .toString(16)
      .toUpperCase()
      .padStart(widthOf(ip.version) / 4, "0"),
});
