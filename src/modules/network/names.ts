// The host's own names, and the addresses of others.
import { hostname } from "node:os";
import { limits } from "../../config/limits.ts";
import { defineFunction } from "../../declare/function.ts";
import { runBlocking } from "../../host/blocking.ts";
import { arg } from "../../value/arg.ts";
import { Failure } from "../../value/failure.ts";

export const get_hostname = defineFunction({
  doc: "The host's name, as the kernel has it.",
  args: {},
  run: () => hostname(),
});

export const get_fqdn = defineFunction({
  doc: "The host's fully qualified name.",
  args: {},
  run: (_, { grains }) => grains.get("fqdn") ?? hostname(),
});

export const dns_check = defineFunction({
  doc: "The address of a name. Of several, the first that takes connections. IPv6 comes in brackets.",
  example: "db.example.com 5432",
  args: {
    addr: arg.string("The name."),
    port: arg.integer("The port to try.", 1, 65535),
    safe: arg.unsupported("A name that is not known always fails the call."),
    ipv6: arg.boolean("True prefers IPv6, and False allows only IPv4.").optional(),
  },
  run({ addr, port, ipv6 }) {
    const found = runBlocking(
      "resolve",
      { name: addr, via: "system", family: ipv6 === false ? 4 : 0 },
      limits.dnsMsMax,
    );
    const preferred = found.filter((address) => ipv6 && address.includes(":"));
    const addresses = preferred.length > 0 ? preferred : found;
    const listening =
      addresses.length > 1
        ? runBlocking(
            "connect",
            { addresses, port, timeoutMs: limits.probeMsMax },
            addresses.length * limits.probeMsMax,
          )
        : undefined;
    const address = listening ?? addresses[0];
    if (address === undefined) throw new Failure(`The name '${addr}' has no address.`);
    return address.includes(":") ? `[${address}]` : address;
  },
});
