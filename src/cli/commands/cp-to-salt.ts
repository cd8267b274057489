// `saltbox cp` for Salt's own minions. They write each piece straight to the destination, as they do for salt-cp.
import { basename, dirname, join } from "node:path";
import { type Dict, dict, type Value } from "../../value/value.ts";
import { piecesOf, type Shipment } from "./cp-sources.ts";

/** What Salt prints, in place of all else, for a host that lacks the destination's folder. */
export const NO_FOLDER = "Destination unavailable";

export interface Courier {
  readonly isChunked: boolean;
  readonly isCompressed: boolean;
  /** Gives the hosts that return True. It reports all others but those that return `expected`. */
  runJob(hosts: string[], fun: string, dest: string, keywords: Dict, expected?: Value): Promise<string[]>;
  record(id: string, dest: string, value: Value): void;
  /** Whether the host has failed at this path, or has dropped out. */
  hasFailedAt(id: string, dest: string): boolean;
}

export async function copyToSalt(courier: Courier, hosts: string[], shipment: Shipment): Promise<void> {
  const { source, dest, kind } = shipment;
  const withFolder = (among: string[], path: string) =>
    courier.runJob(among, "file.directory_exists", dest, dict({ path }), false);
  const without = (among: string[], some: string[]) => {
    const excluded = new Set(some);
    return among.filter((id) => !excluded.has(id) && !courier.hasFailedAt(id, dest));
  };
  if (kind === "empty folder") {
    const made = await courier.runJob(hosts, "cp.recv_chunked", dest, dict({ dest, chunk: null }));
    for (const id of made) courier.record(id, dest, true);
    return;
  }
  const intoFolder = await withFolder(hosts, dest);
  const others = without(hosts, intoFolder);
  const asFile = courier.isChunked ? others : await withFolder(others, dirname(dest));
  for (const id of without(others, asFile)) courier.record(id, dest, NO_FOLDER);
  await sendPieces(courier, intoFolder, { ...shipment, dest: join(dest, basename(source)) });
  await sendPieces(courier, asFile, shipment);
}

async function sendPieces(courier: Courier, all: string[], { source, dest, mode }: Shipment): Promise<void> {
  const { isChunked, isCompressed } = courier;
  let hosts = all;
  for (const { offset, bytes } of piecesOf(source)) {
    if (hosts.length === 0) return;
    const chunk = (isCompressed ? Bun.gzipSync(Buffer.from(bytes), { level: 1 }) : bytes).toBase64();
    const piece = { dest, chunk, append: offset > 0, compressed: isCompressed, mode: isChunked ? mode : undefined };
    hosts = await courier.runJob(hosts, "cp.recv_chunked", dest, dict(piece));
  }
  for (const id of hosts) courier.record(id, dest, true);
}
