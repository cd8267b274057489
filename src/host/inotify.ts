// One inotify instance. Its events come in the order in which things happened, whichever watch they are from.
import { closeSync, readSync } from "node:fs";
import { errorCode } from "../value/failure.ts";
import type { Watch } from "./native/addon.d.ts";
import { addon } from "./native/load.ts";

/** The bits of inotify(7), which are the same on every architecture. */
export const IN = {
  ACCESS: 0x1,
  MODIFY: 0x2,
  ATTRIB: 0x4,
  CLOSE_WRITE: 0x8,
  CLOSE_NOWRITE: 0x10,
  OPEN: 0x20,
  MOVED_FROM: 0x40,
  MOVED_TO: 0x80,
  CREATE: 0x100,
  DELETE: 0x200,
  DELETE_SELF: 0x400,
  MOVE_SELF: 0x800,
  UNMOUNT: 0x2000,
  Q_OVERFLOW: 0x4000,
  IGNORED: 0x8000,
  ONLYDIR: 0x1000000,
  DONT_FOLLOW: 0x2000000,
  EXCL_UNLINK: 0x4000000,
  MASK_ADD: 0x20000000,
  ISDIR: 0x40000000,
};

export interface InotifyEvent {
  readonly mask: number;
  /** The two halves of a rename share it. */
  readonly cookie: number;
  /** The entry of a watched folder, or empty for the watched thing itself. */
  readonly name: string;
}

export interface Subscription {
  /** The same for two paths only if they lead to one inode. */
  readonly watch: number;
  cancel(): void;
}

type Listener = (event: InotifyEvent) => void;

const HEADER_BYTES = 16;
const buffer = Buffer.allocUnsafeSlow(64 * 1024);

export class Inotify implements Disposable {
  private readonly fd = addon().openInotify();
  private readonly listeners = new Map<number, Set<Listener>>();
  private readonly readable: Watch;
  private isClosed = false;

  constructor(private readonly onOverflow: () => void) {
    this.readable = addon().watchReadable(this.fd, () => this.read());
  }

  get watchCount(): number {
    return this.listeners.size;
  }

  /** An inode has one mask for all its listeners, so each may hear of more than it asked for. */
  subscribe(path: string, mask: number, onEvent: Listener): Subscription {
    const watch = addon().addInotifyWatch(this.fd, path, mask | IN.MASK_ADD);
    const listeners = this.listeners.get(watch) ?? new Set();
    const listener: Listener = (event) => onEvent(event);
    this.listeners.set(watch, listeners.add(listener));
    return {
      watch,
      cancel: () => {
        if (!listeners.delete(listener) || listeners.size > 0) return;
        this.listeners.delete(watch);
        addon().removeInotifyWatch(this.fd, watch);
      },
    };
  }

  [Symbol.dispose](): void {
    this.isClosed = true;
    this.readable.stop();
    closeSync(this.fd);
  }

  private read(): void {
    let length = 0;
    try {
      length = readSync(this.fd, buffer);
    } catch (error) {
      if (errorCode(error) !== "EAGAIN") throw error;
    }
    const field = (at: number) => buffer.readInt32LE(at);
    for (let at = 0; at < length && !this.isClosed; at += HEADER_BYTES + field(at + 12)) {
      const name = buffer.toString("utf8", at + HEADER_BYTES, at + HEADER_BYTES + field(at + 12)).replace(/\0+$/, "");
      const event = { mask: field(at + 4), cookie: field(at + 8), name };
      if (event.mask & IN.Q_OVERFLOW) this.onOverflow();
      const listeners = this.listeners.get(field(at));
      for (const listener of [...(listeners ?? [])]) if (listeners?.has(listener)) listener(event);
    }
  }
}
