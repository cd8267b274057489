// Addresses and networks as arguments.
import { type IpAddress, networkContains, parseAddress, parseExactNetwork, parseNetwork } from "../../formats/ip.ts";
import type { Logger } from "../../host/log.ts";
import { arg } from "../../value/arg.ts";

export const addressArg = (doc: string) =>
  arg.custom(doc, "an IP address", (value) => (typeof value === "string" ? parseAddress(value) : undefined));

export const networkArg = arg.custom("The network.", "a network such as 10.0.0.0/24", (value) =>
  typeof value === "string" ? parseNetwork(value) : undefined,
);

/** As in Salt, a malformed network is logged and holds no address. */
export function subnetTest(cidr: string, log: Logger): (address: IpAddress) => boolean {
  const network = parseExactNetwork(cidr);
  if (!network) log.error(`'${cidr}' is not a network's first address and prefix length, so no address is in it.`);
  return (address) => network !== undefined && networkContains(network, address);
}
