// The host's internet sockets and its neighbours, as the kernel lists them.
import { addressText } from "../formats/ip.ts";
import { descriptorsOf, processIds, processLink } from "./process-table.ts";
import { systemRows } from "./system-file.ts";

/** The kernel numbers them from 1. */
const TCP_STATES =
  "ESTABLISHED SYN_SENT SYN_RECV FIN_WAIT1 FIN_WAIT2 TIME_WAIT CLOSE CLOSE_WAIT LAST_ACK LISTEN CLOSING".split(" ");
const NEIGHBOUR_ANSWERED = 0x2;

export interface Endpoint {
  readonly address: string;
  readonly port: number;
}

const fromHex = (hex: string): number => Number.parseInt(hex, 16);

function endpoint(text: string): Endpoint {
  const [hex = "", port = ""] = text.split(":");
  const bits = BigInt(`0x${Buffer.from(hex, "hex").swap32().toString("hex")}`);
  return { address: addressText({ version: hex.length === 8 ? 4 : 6, bits }), port: fromHex(port) };
}

export const socketsOf = (protocol: "tcp" | "udp") =>
  [protocol, `${protocol}6`].flatMap((table) =>
    systemRows(`/proc/net/${table}`)
      .slice(1)
      .map(([, local = "", remote = "", state = "", queues = "", , , uid = "", , inode = ""]) => {
        const [unsent = 0, unread = 0] = queues.split(":").map(fromHex);
        return {
          table,
          local: endpoint(local),
          remote: endpoint(remote),
          state: protocol === "tcp" ? (TCP_STATES[fromHex(state) - 1] ?? "UNKNOWN") : undefined,
          unsent,
          unread,
          uid,
          inode,
        };
      }),
  );

/** By a socket's inode, the first process that holds it, of those that we may look into. */
export function socketHolders(): Map<string, number> {
  const holders = new Map<string, number>();
  for (const pid of processIds()) {
    for (const fd of descriptorsOf(pid)) {
      const inode = processLink(pid, `fd/${fd}`)?.match(/^socket:\[(\d+)\]$/)?.[1];
      if (inode) holders.getOrInsert(inode, pid);
    }
  }
  return holders;
}

export const neighbours = (): [hardwareAddress: string, address: string][] =>
  systemRows("/proc/net/arp")
    .filter(([, , flags]) => Number(flags) & NEIGHBOUR_ANSWERED)
    .map(([address = "", , , hardwareAddress = ""]) => [hardwareAddress, address]);
