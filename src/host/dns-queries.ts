// Name lookups, and the probe that picks among their answers. They run through the blocking bridge.
import { lookup, Resolver } from "node:dns/promises";
import { connect } from "node:net";
import { limits } from "../config/limits.ts";
import { parseAddress } from "../formats/ip.ts";
import { errorCode, Failure } from "../value/failure.ts";

export type NameQuery = { readonly name: string } & (
  | { readonly via: "system"; readonly family: 0 | 4 | 6 }
  /** DNS itself, without the hosts file. `server` may end in a port. */
  | { readonly via: "dns"; readonly family: 4 | 6; readonly server: string | undefined }
);

const NO_SUCH_RECORD = /NOTFOUND|NODATA|NONAME|ADDRFAMILY/;
const TRIES = 2;

/** Empty for a name with no such address. A lookup that gets no answer at all is a `Failure`. */
export async function resolveName(query: NameQuery): Promise<string[]> {
  try {
    if (query.via === "system") {
      const found = await lookup(query.name, { family: query.family, all: true });
      return [...new Set(found.map(({ address }) => address))];
    }
    // Each try waits twice as long as the one before.
    const resolver = new Resolver({ timeout: limits.dnsMsMax / 2 ** TRIES, tries: TRIES });
    if (query.server !== undefined) resolver.setServers([await serverAddress(query.server)]);
    return await (query.family === 4 ? resolver.resolve4(query.name) : resolver.resolve6(query.name));
  } catch (error) {
    if (NO_SUCH_RECORD.test(errorCode(error) ?? "")) return [];
    throw error instanceof Failure ? error : new Failure(`Cannot look up '${query.name}' (${errorCode(error)}).`);
  }
}

async function serverAddress(server: string): Promise<string> {
  if (server.includes(":") || parseAddress(server)) return server;
  const [address] = await resolveName({ name: server, via: "system", family: 0 });
  if (address === undefined) throw new Failure(`The name server '${server}' is not known.`);
  return address;
}

/** The first address that takes a connection on `port`, if any does. */
export async function firstListening({ addresses, port }: { addresses: string[]; port: number }) {
  for (const host of addresses) {
    const socket = connect({ host, port, timeout: limits.probeMsMax });
    const isListening = await new Promise<boolean>((settle) => {
      socket.once("connect", () => settle(true));
      socket.once("timeout", () => settle(false));
      socket.once("error", () => settle(false));
    });
    socket.destroy();
    if (isListening) return host;
  }
  return undefined;
}
