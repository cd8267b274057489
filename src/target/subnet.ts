// Matches an address or a subnet against the `ipv4` and `ipv6` grains.
import { firstAddress, networkContains, networkText, parseAddress, parseNetwork } from "../formats/ip.ts";
import { Failure } from "../value/failure.ts";
import { itemsOf } from "../value/value.ts";
import type { Matcher } from "./subject.ts";

export function compileSubnet(text: string): Matcher {
  const network = parseNetwork(text);
  if (!network) throw new Failure(`The target '${text}' is neither an IP address nor a subnet such as 10.0.0.0/24.`);
  if (firstAddress(network).bits !== network.bits) {
    throw new Failure(`The subnet '${text}' has host bits set. Did you mean ${networkText(network)}?`);
  }
  return (subject) => {
    const grain = subject.grain(`ipv${network.version}`);
    return (itemsOf(grain) ?? [grain]).some((member) => {
      const address = typeof member === "string" ? parseAddress(member) : undefined;
      return address !== undefined && networkContains(network, address);
    });
  };
}
