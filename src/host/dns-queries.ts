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

/** Empty for a name with no such record. A lookup that gets no answer at all is a `Failure`. */
async function recordsOf<T>(name: string, ask: () => Promise<T[]>): Promise<T[]> {
  try {
    return await ask();
  } catch (error) {
    if (NO_SUCH_RECORD.test(errorCode(error) ?? "")) return [];
    throw error instanceof Failure ? error : new Failure(`Cannot look up '${name}' (${errorCode(error)}).`);
  }
}

async function resolverAt(server: string | undefined): Promise<Resolver> {
  // Each try waits twice as long as the one before.
  const resolver = new Resolver({ timeout: limits.dnsMsMax / 2 ** TRIES, tries: TRIES });
  if (server !== undefined) resolver.setServers([await serverAddress(server)]);
  return resolver;
}

export const resolveName = (query: NameQuery): Promise<string[]> =>
  recordsOf(query.name, async () => {
    if (query.via === "system") {
      const found = await lookup(query.name, { family: query.family, all: true });
      return [...new Set(found.map(({ address }) => address))];
    }
    const resolver = await resolverAt(query.server);
    return query.family === 4 ? resolver.resolve4(query.name) : resolver.resolve6(query.name);
  });

interface DomainQuery {
  readonly name: string;
  readonly server: string | undefined;
}

export const nameServers = ({ name, server }: DomainQuery) =>
  recordsOf(name, async () => (await resolverAt(server)).resolveNs(name));

export const mailServers = ({ name, server }: DomainQuery) =>
  recordsOf(name, async () => (await resolverAt(server)).resolveMx(name));

async function serverAddress(server: string): Promise<string> {
  if (server.includes(":") || parseAddress(server)) return server;
  const [address] = await resolveName({ name: server, via: "system", family: 0 });
  if (address === undefined) throw new Failure(`The name server '${server}' is not known.`);
  return address;
}

/** The first address that takes a connection on `port`, if any does. */
export async function firstListening(probe: { addresses: string[]; port: number; timeoutMs: number }) {
  for (const host of probe.addresses) {
    const socket = connect({ host, port: probe.port, timeout: probe.timeoutMs });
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
