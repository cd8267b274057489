// IPv4 and IPv6 addresses and networks, read and written as Python's `ipaddress` does.
import { limits } from "../config/limits.ts";
import { Failure } from "../value/failure.ts";

export type IpVersion = 4 | 6;

export interface IpAddress {
  readonly version: IpVersion;
  readonly bits: bigint;
}

/** `bits` is the address as it was written, so `10.0.0.5/24` keeps its host part. */
export interface IpNetwork extends IpAddress {
  readonly prefix: number;
}

export const widthOf = (version: IpVersion): number => (version === 4 ? 32 : 128);

/** The zone of an IPv6 address, as in `fe80::1%eth0`, is dropped. */
export function parseAddress(text: string): IpAddress | undefined {
  const version = text.includes(":") ? 6 : 4;
  const bits = version === 4 ? parseDotted(text) : parseGroups(text.replace(/%[^%/]+$/, ""));
  return bits === undefined ? undefined : { version, bits };
}

function parseDotted(text: string): bigint | undefined {
  const octets = text.split(".");
  if (octets.length !== 4 || !octets.every((octet) => /^(0|[1-9]\d{0,2})$/.test(octet) && Number(octet) < 256)) return;
  return octets.reduce((bits, octet) => (bits << 8n) | BigInt(octet), 0n);
}

function parseGroups(text: string): bigint | undefined {
  const tailStart = text.lastIndexOf(":") + 1;
  const dotted = parseDotted(text.slice(tailStart));
  const plain = dotted === undefined ? text : text.slice(0, tailStart) + groupsOf(dotted, 2).join(":");
  const [head = [], tail, surplus] = plain.split("::").map((half) => (half === "" ? [] : half.split(":")));
  const missing = 8 - head.length - (tail?.length ?? 0);
  if (surplus || (tail ? missing < 1 : missing !== 0)) return undefined;
  const groups = [...head, ...Array<string>(missing).fill("0"), ...(tail ?? [])];
  if (!groups.every((group) => /^[\da-f]{1,4}$/i.test(group))) return undefined;
  return groups.reduce((bits, group) => (bits << 16n) | BigInt(`0x${group}`), 0n);
}

const groupsOf = (bits: bigint, count: number): string[] =>
  Array.from({ length: count }, (_, index) => ((bits >> BigInt(16 * (count - 1 - index))) & 0xffffn).toString(16));

/** An address, with an optional prefix length or, for IPv4, a netmask or host mask. */
export function parseNetwork(text: string): IpNetwork | undefined {
  const [head = "", mask, surplus] = text.split("/");
  const address = surplus === undefined ? parseAddress(head) : undefined;
  const prefix = address && (mask === undefined ? widthOf(address.version) : parsePrefix(mask, address.version));
  return address && prefix !== undefined ? { ...address, prefix } : undefined;
}

function parsePrefix(mask: string, version: IpVersion): number | undefined {
  if (/^\d+$/.test(mask)) return Number(mask) <= widthOf(version) ? Number(mask) : undefined;
  const binary = version === 4 ? parseDotted(mask)?.toString(2).padStart(32, "0") : undefined;
  return binary === undefined ? undefined : (/^(1*)0*$/.exec(binary) ?? /^(0*)1*$/.exec(binary))?.[1]?.length;
}

export const addressCount = ({ version, prefix }: IpNetwork): bigint => 1n << BigInt(widthOf(version) - prefix);

export const firstAddress = (network: IpNetwork): IpAddress => ({
  version: network.version,
  bits: network.bits & -addressCount(network),
});

export const lastAddress = (network: IpNetwork): IpAddress => ({
  version: network.version,
  bits: network.bits | (addressCount(network) - 1n),
});

export const netmaskOf = (network: IpNetwork): IpAddress => ({
  version: network.version,
  bits: BigInt.asUintN(widthOf(network.version), -addressCount(network)),
});

export const networkContains = (network: IpNetwork, address: IpAddress): boolean =>
  network.version === address.version && (address.bits & -addressCount(network)) === firstAddress(network).bits;

/** The shortest form: in IPv6, the first of the longest runs of zero groups becomes `::`. */
export function addressText({ version, bits }: IpAddress): string {
  if (version === 4) return [24n, 16n, 8n, 0n].map((shift) => (bits >> shift) & 0xffn).join(".");
  if (bits >> 32n === 0xffffn) return `::ffff:${addressText({ version: 4, bits })}`;
  const full = `:${groupsOf(bits, 8).join(":")}:`;
  const [longest] = (full.match(/(?::0){2,}:/g) ?? []).sort((a, b) => b.length - a.length);
  return (longest ? full.replace(longest, "::") : full).replace(/^:(?!:)|(?<!:):$/g, "");
}

/** The network's first address and its prefix length. */
export const networkText = (network: IpNetwork): string => `${addressText(firstAddress(network))}/${network.prefix}`;

export const compareAddresses = (a: IpAddress, b: IpAddress): number =>
  a.version - b.version || Number(a.bits - b.bits);

/** A network written with its first address. Python's `ip_network` refuses any other. */
export function parseExactNetwork(text: string): IpNetwork | undefined {
  const network = parseNetwork(text);
  return network && firstAddress(network).bits === network.bits ? network : undefined;
}

/** Every address of a network, in order. */
export function listAddresses(network: IpNetwork): string[] {
  const count = addressCount(network);
  if (count > limits.networkAddressesMax) {
    throw new Failure(
      `${networkText(network)} has ${count} addresses; at most ${limits.networkAddressesMax} are listed.`,
    );
  }
  const { version, bits } = firstAddress(network);
  return Array.from({ length: Number(count) }, (_, index) => addressText({ version, bits: bits + BigInt(index) }));
}
