// The special ranges of IP addresses, from IANA's registries.
import { type IpAddress, networkContains, parseNetwork } from "./ip.ts";

const RANGES = {
  private: `0.0.0.0/8 10.0.0.0/8 127.0.0.0/8 169.254.0.0/16 172.16.0.0/12 192.0.0.0/24 192.0.2.0/24 192.168.0.0/16
    198.18.0.0/15 198.51.100.0/24 203.0.113.0/24 240.0.0.0/4 ::/127 64:ff9b:1::/48 100::/64 2001::/23 2001:db8::/32
    2002::/16 3fff::/20 fc00::/7 fe80::/10`,
  /** Reachable from anywhere, though inside a private range. */
  anycast: "192.0.0.9 192.0.0.10 2001:1::1 2001:1::2 2001:3::/32 2001:4:112::/48 2001:20::/27",
  loopback: "127.0.0.0/8 ::1",
  linkLocal: "169.254.0.0/16 fe80::/10",
  siteLocal: "fec0::/10",
  multicast: "224.0.0.0/4 ff00::/8",
  reserved: "240.0.0.0/4 ::/3 4000::/2 8000::/2 c000::/3 e000::/4 f000::/5 f800::/6 fe00::/9",
  unspecified: "0.0.0.0 ::",
};

export type AddressKind = Exclude<keyof typeof RANGES, "anycast"> | "public";

/** An IPv4 address written inside an IPv6 one is of the IPv4 address's kind. */
export function isOfKind(given: IpAddress, kind: AddressKind): boolean {
  const address: IpAddress = given.bits >> 32n === 0xffffn ? { version: 4, bits: given.bits & 0xffffffffn } : given;
  const isIn = (ranges: string) =>
    ranges.split(/\s+/).some((range) => {
      const network = parseNetwork(range);
      return network !== undefined && networkContains(network, address);
    });
  if (kind !== "private" && kind !== "public") return isIn(RANGES[kind]);
  return (isIn(RANGES.private) && !isIn(RANGES.anycast)) === (kind === "private");
}
