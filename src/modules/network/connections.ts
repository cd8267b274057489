// What the host is connected to, and what it can reach.
import { limits } from "../../config/limits.ts";
import { defineFunction } from "../../declare/function.ts";
import { runBlocking } from "../../host/blocking.ts";
import { commandOf } from "../../host/processes.ts";
import { operand, query } from "../../host/query.ts";
import { type Endpoint, neighbours, socketHolders, socketsOf } from "../../host/sockets.ts";
import { arg } from "../../value/arg.ts";
import { dict } from "../../value/value.ts";

const FAMILIES = { ipv4: 4, ipv6: 6 } as const;
const SECONDS_MAX = limits.reachMsMax / 1000;

const host = arg.string("A name or an address.");
const endpointText = ({ address, port }: Endpoint): string => `${address}:${port || "*"}`;
const unmapped = ({ address }: Endpoint): string => address.replace(/^::ffff:(?=\d+\.)/, "");

export const netstat = defineFunction({
  doc: "Every TCP and UDP socket, with the program that holds it.",
  args: {},
  run() {
    const holders = socketHolders();
    return [...socketsOf("tcp"), ...socketsOf("udp")].map((socket) => {
      const pid = holders.get(socket.inode);
      return dict({
        proto: socket.table,
        "recv-q": String(socket.unread),
        "send-q": String(socket.unsent),
        "local-address": endpointText(socket.local),
        "remote-address": endpointText(socket.remote),
        state: socket.state,
        user: socket.uid,
        inode: socket.inode,
        program: pid === undefined ? "-" : `${pid}/${commandOf(pid) ?? ""}`,
      });
    });
  },
});

export const active_tcp = defineFunction({
  doc: "The established TCP connections, numbered from 0.",
  args: {},
  run: () =>
    new Map(
      socketsOf("tcp")
        .filter(({ state }) => state === "ESTABLISHED")
        .map(({ local, remote }, index) => [
          index,
          dict({
            local_addr: unmapped(local),
            local_port: local.port,
            remote_addr: unmapped(remote),
            remote_port: remote.port,
          }),
        ]),
    ),
});

export const arp = defineFunction({
  doc: "The IPv4 address of each known neighbour, by its hardware address.",
  args: {},
  run: () => new Map(neighbours()),
});

export const connect = defineFunction({
  doc: "Try a port of a host. Return a `result` and a `comment`.",
  example: "db.example.com 5432 timeout=3",
  args: {
    host,
    port: arg.integer("The port.", 1, 65535),
    proto: arg.oneOf("Only TCP can be tried.", ["tcp"]).default("tcp"),
    timeout: arg.number(`Seconds to wait, up to ${SECONDS_MAX}.`, 0.001).default(5),
    family: arg.oneOf("Only addresses of this family.", ["ipv4", "ipv6"]).optional(),
  },
  run({ host: name, port, proto, timeout, family }) {
    const lookup = { name, via: "system", family: family ? FAMILIES[family] : 0 } as const;
    const addresses = runBlocking("resolve", lookup, limits.dnsMsMax);
    if (addresses.length === 0) return dict({ result: false, comment: `The name ${name} has no address` });
    const timeoutMs = Math.min(timeout, SECONDS_MAX) * 1000;
    const reached = runBlocking("connect", { addresses, port, timeoutMs }, addresses.length * timeoutMs);
    const outcome = reached ? `(${reached}) takes` : `(${addresses.join(", ")}) takes no`;
    return dict({ result: reached !== undefined, comment: `${name} ${outcome} connections on ${proto} port ${port}` });
  },
});

export const ping = defineFunction({
  doc: "Send four pings, and return what `ping` prints. Not yet tested against the real ping.",
  example: "db.example.com return_boolean=True",
  args: {
    host,
    timeout: arg.value("Whole seconds to wait for an answer.").default(false),
    return_boolean: arg.boolean("Return only whether the host answered.").default(false),
  },
  run(args) {
    const seconds = arg.integer("", 0, SECONDS_MAX).read("timeout", args.timeout || 0);
    const wait = seconds > 0 ? ["-W", String(seconds)] : [];
    const { retcode, stdout, stderr } = query(["ping", ...wait, "-c", "4", operand("a host", args.host)], {
      timeoutMs: limits.systemQueryMsMax + seconds * 1000,
    });
    return args.return_boolean ? retcode === 0 : stdout || stderr;
  },
});
