// The addresses of a network.
import { defineFunction } from "../../declare/function.ts";
import type { Module } from "../../declare/module.ts";
import { addressText, type IpNetwork, lastAddress, listAddresses, netmaskOf } from "../../formats/ip.ts";
import type { Value } from "../../value/value.ts";
import { networkArg } from "../network/arguments.ts";

const ofNetwork = (doc: string, read: (network: IpNetwork) => Value) =>
  defineFunction({ doc, example: "192.168.0.0/28", args: { cidr: networkArg }, run: ({ cidr }) => read(cidr) });

export default {
  functions: {
    list_cidr_ips: ofNetwork("Every address of a network.", listAddresses),
    list_cidr_ips_ipv6: ofNetwork("Every address of a network, in IPv6 form.", (network) =>
      listAddresses(network).map((address) => (network.version === 4 ? `::ffff:${address}` : address)),
    ),
    cidr_netmask: ofNetwork("The netmask of a network.", (network) => addressText(netmaskOf(network))),
    cidr_broadcast: ofNetwork("The last address of a network.", (network) => addressText(lastAddress(network))),
  },
} satisfies Module;
