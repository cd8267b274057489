// A service manager's end of the notification socket. Bun has no Unix datagram sockets, so it calls the C library.
import { dlopen } from "bun:ffi";
import { closeSync } from "node:fs";
import { until } from "../support/fleet.ts";

const AF_UNIX = 1;
const SOCK_DGRAM_NONBLOCK_CLOEXEC = 2 | 0o4000 | 0o2000000;

const libc = dlopen("libc.so.6", {
  socket: { args: ["i32", "i32", "i32"], returns: "i32" },
  bind: { args: ["i32", "ptr", "u32"], returns: "i32" },
  recv: { args: ["i32", "ptr", "u64", "i32"], returns: "i32" },
}).symbols;

/** It reads only when asked, so its queue can be left to fill. */
export class Manager implements Disposable {
  private readonly fd = libc.socket(AF_UNIX, SOCK_DGRAM_NONBLOCK_CLOEXEC, 0);
  private readonly received = [];

  constructor(readonly address) {
    const bytes = Buffer.concat([Buffer.from([AF_UNIX, 0]), Buffer.from(address.replace(/^@/, "\0"))]);
    if (libc.bind(this.fd, bytes, bytes.length) !== 0) throw new Error(`Cannot bind ${address}`);
  }

  /** Every assignment so far. */
  get lines() {
    const buffer = Buffer.alloc(4096);
    for (;;) {
      const size = libc.recv(this.fd, buffer, buffer.length, 0);
      if (size < 0) return this.received;
      this.received.push(...buffer.toString("utf8", 0, size).split("\n"));
    }
  }

  hears(start, times = 1) {
    const check = () => this.lines.filter((line) => line.startsWith(start)).length >= times;
    return until(() => `${start} in:\n${this.lines.join("\n")}`, check);
  }

  /** For `Daemon.launcher`. `$$` is the daemon's process id. */
  launcher(variables = "") {
    return ["sh", "-c", `exec env NOTIFY_SOCKET="$0" ${variables} "$@"`, this.address];
  }

  [Symbol.dispose]() {
    closeSync(this.fd);
  }
}
