// The functions `A` and `AAAA`, which `dig` and `dnsutil` both have.
import { limits } from "../../config/limits.ts";
import { defineFunction } from "../../declare/function.ts";
import { runBlocking } from "../../host/blocking.ts";
import type { NameQuery } from "../../host/dns-queries.ts";
import { arg } from "../../value/arg.ts";

/** `usualWay` is how a name is looked up when no name server is given. */
export function addressLookups(usualWay: NameQuery["via"]) {
  const lookup = (family: 4 | 6) =>
    defineFunction({
      doc: `The IPv${family} addresses of a name; none if it is not known. A resolver that does not answer fails the call.`,
      example: "www.example.com",
      args: {
        host: arg.string("The name."),
        nameserver: arg.string("The server to ask, with an optional port.").optional(),
      },
      run({ host: name, nameserver: server }) {
        const via = server === undefined ? usualWay : "dns";
        return runBlocking("resolve", { name, family, via, server }, limits.dnsMsMax);
      },
    });
  return { A: lookup(4), AAAA: lookup(6) };
}
