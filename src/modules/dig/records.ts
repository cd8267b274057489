// The functions `NS` and `MX`, which `dig` and `dnsutil` both have.
import { limits } from "../../config/limits.ts";
import { defineFunction } from "../../declare/function.ts";
import { runBlocking } from "../../host/blocking.ts";
import { arg } from "../../value/arg.ts";

const domain = arg.string("The domain.");
const resolve = arg.boolean("Give IPv4 addresses in place of names.");
const nameserver = arg.string("The server to ask, with an optional port.").optional();

const addressesOf = (name: string, server: string | undefined): string[] =>
  runBlocking("resolve", { name, family: 4, via: "dns", server }, limits.dnsMsMax);

export const NS = defineFunction({
  doc: "The name servers of a domain.",
  example: "example.com",
  args: { domain, resolve: resolve.default(true), nameserver },
  run({ domain: name, resolve: wantsAddresses, nameserver: server }) {
    const names = runBlocking("name-servers", { name, server }, limits.dnsMsMax);
    return names.flatMap((found) => (wantsAddresses ? addressesOf(found, server) : `${found}.`));
  },
});

export const MX = defineFunction({
  doc: "The mail servers of a domain, each as its preference and its name.",
  example: "example.com",
  args: { domain, resolve: resolve.default(false), nameserver },
  run: ({ domain: name, resolve: wantsAddresses, nameserver: server }) =>
    runBlocking("mail-servers", { name, server }, limits.dnsMsMax).map(({ priority, exchange }) => [
      String(priority),
      wantsAddresses ? (addressesOf(exchange, server)[0] ?? null) : `${exchange}.`,
    ]),
});
