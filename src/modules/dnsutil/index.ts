// Addresses as the host's programs find them, the hosts file included, and the other common records.
import { defineFunction } from "../../declare/function.ts";
import type { Module } from "../../declare/module.ts";
import { parseNetwork } from "../../formats/ip.ts";
import { arg } from "../../value/arg.ts";
import { addressLookups } from "../dig/lookup.ts";
import * as records from "../dig/records.ts";
import { open } from "../file/edit/editable.ts";
import { hostsOf } from "../hosts/table.ts";

const parse_hosts = defineFunction({
  doc: "The names of each address in a hosts file.",
  args: {
    hostsfile: arg.absolutePath("The file.").default("/etc/hosts"),
    hosts: arg.string("Text to read in place of the file.").optional(),
  },
  run: ({ hostsfile, hosts }) =>
    new Map(hostsOf(hosts || open(hostsfile).text).map(({ address, names }) => [address, names])),
});

const check_ip = defineFunction({
  doc: "Whether a text is an IP address, with or without a prefix length.",
  example: "192.0.2.0/24",
  args: { ip_addr: arg.value("The text.") },
  run({ ip_addr }) {
    const network = typeof ip_addr === "string" && /^[^/]+(\/\d+)?$/.test(ip_addr) ? parseNetwork(ip_addr) : undefined;
    // Salt takes no shorter prefixes than these.
    return network !== undefined && network.prefix >= (network.version === 4 ? 1 : 8);
  },
});

export default { functions: { ...addressLookups("system"), ...records, check_ip, parse_hosts } } satisfies Module;
