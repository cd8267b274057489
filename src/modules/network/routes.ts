// The host's routes, laid out as `netstat -rn` shows them.
import { defineFunction } from "../../declare/function.ts";
import { addressText, netmaskOf } from "../../formats/ip.ts";
import { routes as hostRoutes, type Route } from "../../host/network.ts";
import { runTool } from "../../host/query.ts";
import { arg } from "../../value/arg.ts";
import { type Dict, dict } from "../../value/value.ts";
import { addressArg } from "./arguments.ts";

const familyOf = (route: Route) => (route.family === 4 ? "inet" : "inet6");

function describe(route: Route): Dict {
  const { destination, prefixLength: prefix, gateway } = route;
  const isIpv4 = route.family === 4;
  return dict({
    addr_family: familyOf(route),
    destination: isIpv4 ? destination : `${destination}/${prefix}`,
    gateway: gateway ?? (isIpv4 ? "0.0.0.0" : "::"),
    netmask: isIpv4 ? addressText(netmaskOf({ version: 4, bits: 0n, prefix })) : "",
    flags: `U${gateway ? "G" : ""}${isIpv4 && prefix === 32 ? "H" : ""}`,
    interface: route.interfaceName,
  });
}

const routeLister = (doc: string, isWanted: (route: Route) => boolean) =>
  defineFunction({
    doc,
    example: "inet",
    args: { family: arg.oneOf("Only those of this family.", ["inet", "inet6"]).optional() },
    run: ({ family }) =>
      hostRoutes()
        .filter((route) => isWanted(route) && (!family || familyOf(route) === family))
        .sort((a, b) => a.family - b.family)
        .map(describe),
  });

export const routes = routeLister("The routes of the main table.", () => true);
export const default_route = routeLister("The default routes.", ({ prefixLength }) => prefixLength === 0);

export const get_route = defineFunction({
  doc: "The gateway, interface and source address that packets to an address would get. Nothing is sent.",
  example: "192.0.2.10",
  args: { ip: addressArg("The address.") },
  run({ ip }) {
    const destination = addressText(ip);
    // Only the kernel knows what its policy rules make of an address.
    const words = runTool(["ip", "route", "get", destination]).stdout.split(/\s+/);
    const after = (label: string) => words.find((_, index) => words[index - 1] === label) ?? null;
    return dict({ destination, gateway: after("via"), interface: after("dev"), source: after("src") });
  },
});
