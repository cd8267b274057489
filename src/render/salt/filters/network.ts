// Filters for IP and MAC addresses.
import {
  addressCount,
  addressText,
  type IpNetwork,
  type IpVersion,
  listAddresses,
  networkContains,
  parseAddress,
  parseExactNetwork,
  parseNetwork,
} from "../../../formats/ip.ts";
import { type AddressKind, isOfKind } from "../../../formats/ip-kinds.ts";
import { Failure } from "../../../value/failure.ts";
import { repr, str } from "../../../value/repr.ts";
import { suggestion } from "../../../value/suggest.ts";
import { int, isDict, itemsOf, type Value } from "../../../value/value.ts";
import { define, listOf, Stream, unmarked } from "../../jinja/index.ts";

const KINDS = new Map(
  Object.entries<AddressKind>({
    global: "public",
    public: "public",
    private: "private",
    loopback: "loopback",
    lo: "loopback",
    "link-local": "linkLocal",
    link_local: "linkLocal",
    linklocal: "linkLocal",
    ll: "linkLocal",
    "site-local": "siteLocal",
    site_local: "siteLocal",
    sl: "siteLocal",
    multicast: "multicast",
    reserved: "reserved",
    unspecified: "unspecified",
  }),
);

/** Salt skips an option that it does not know, so a misspelt 'private' lets every address through. */
const kindsOf = (options: string | null): AddressKind[] =>
  (options?.match(/[^\s,]+/g) ?? []).map((option) => {
    const kind = KINDS.get(option);
    if (!kind) throw new Failure(`There is no kind of address '${option}'.${suggestion(option, KINDS.keys())}`);
    return kind;
  });

interface Found extends IpNetwork {
  /** The usual form, with the zone and prefix length only if they were given. */
  readonly text: string;
}

function recognise(value: Value, version: IpVersion, kinds: readonly AddressKind[]): Found | undefined {
  const written = unmarked(value);
  if (typeof written !== "string") return undefined;
  const network = parseNetwork(written);
  if (network?.version !== version || !kinds.every((kind) => isOfKind(network, kind))) return undefined;
  const zone = /%[^/]+/.exec(written)?.[0] ?? "";
  return { ...network, text: addressText(network) + zone + (written.includes("/") ? `/${network.prefix}` : "") };
}

const BOTH: readonly IpVersion[] = [4, 6];

/** One result or None for a single value. For a list, the results of the addresses in it, IPv4 first. */
function convert(
  value: Value,
  versions: readonly IpVersion[],
  options: string | null,
  result: (found: Found) => Value,
): Value {
  const kinds = kindsOf(options);
  const items = value instanceof Stream ? listOf(value) : itemsOf(value);
  const found = versions.flatMap((version) =>
    (items ?? [value]).flatMap((item) => recognise(item, version, kinds) ?? []),
  );
  return items ? found.map(result) : (found.map(result)[0] ?? null);
}

const testFor = (versions: readonly IpVersion[]) =>
  define("ip_addr, options: str = None", (value, options) =>
    versions.some((version) => recognise(value, version, kindsOf(options))),
  );

export const is_ip = testFor(BOTH);
export const is_ipv4 = testFor([4]);
export const is_ipv6 = testFor([6]);

const keepOnly = (versions: readonly IpVersion[]) =>
  define("value, options: str = None", (value, options) => convert(value, versions, options, ({ text }) => text));

export const ipaddr = keepOnly(BOTH);
export const ipv4 = keepOnly([4]);
export const ipv6 = keepOnly([6]);

const describing = (result: (found: Found) => Value) =>
  define("value, options: str = None, version: int = None", (value, options, version) => {
    const results = convert(value, version ? BOTH.filter((known) => known === version) : BOTH, options, result);
    return itemsOf(results)?.length === 0 ? null : results;
  });

export const ip_host = describing(({ text, prefix }) => (text.includes("/") ? text : `${text}/${prefix}`));
export const network_size = describing((network) => int(addressCount(network)));

/** All but the network's own address and IPv4's broadcast address, which the smallest networks do without. */
export const network_hosts = describing((network) => {
  const all = listAddresses(network);
  return all.length <= 2 ? all : all.slice(1, network.version === 4 ? -1 : undefined);
});

function bracketed(value: Value): Value {
  const found = recognise(value, 6, []);
  return found ? found.text.replace(/^[^/]+/, "[$&]") : value;
}

export const ipwrap = define("data", (data) => itemsOf(data)?.map(bracketed) ?? bracketed(data));

function invalid(value: Value, kind: string): never {
  throw new Failure(`${repr(value)} is not ${kind}.`);
}

export const filter_by_networks = define("values, networks", (values, given) => {
  if (given === null) return values;
  const networks = listOf(given).map(
    (text) => parseExactNetwork(str(text)) ?? invalid(text, "the address of a network"),
  );
  const within = (addresses: Value) =>
    listOf(addresses).filter((text) => {
      const address = parseAddress(str(text)) ?? invalid(text, "an IP address");
      return networks.some((network) => networkContains(network, address));
    });
  return isDict(values)
    ? new Map(Array.from(values, ([name, addresses]) => [name, within(addresses)]))
    : within(values);
});

export const mac_str_to_bytes = define("mac_str: str", (text) =>
  /^[\da-f]{2}([^\da-f]?)(?:[\da-f]{2}\1){4}[\da-f]{2}$/i.test(text)
    ? Buffer.from(text.replace(/[^\da-f]/gi, ""), "hex")
    : invalid(text, "a MAC address"),
);
