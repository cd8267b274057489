// Loads the addon and libzmq on first use. Both are embedded files, and both are loaded from memory.
import { existsSync } from "node:fs";
import addonFile from "../../../build/embedded/addon.so" with { type: "file" };
import libzmqFile from "../../../build/embedded/libzmq.so" with { type: "file" };
import { Failure, messageOf } from "../../value/failure.ts";
import type { Addon } from "./addon.d.ts";

let loaded: { readonly addon: Addon; readonly fd: number } | undefined;
let hasZmq = false;

export const addon = (): Addon => load().addon;

/** The addon, with libzmq ready. */
export function zmq(): Addon {
  const native = addon();
  if (!hasZmq) {
    const fd = copyToMemory("libzmq", libzmqFile);
    openLibrary("libzmq", fd, native.loadZmq);
    hasZmq = true;
  }
  return native;
}

/** The sealed file that holds the addon, for a child to pass to `adoptAddon`. It must never be closed. */
export const addonDescriptor = (): number => load().fd;

/** Loads the addon from an inherited descriptor, which is quicker than making one. It must never be closed. */
export function adoptAddon(fd: number): void {
  loaded ??= openAddon(fd);
  loaded.addon.setCloseOnExec(fd);
}

function load(): { addon: Addon; fd: number } {
  loaded ??= openAddon(copyToMemory("saltbox-addon", addonFile));
  return loaded;
}

function copyToMemory(name: string, path: string): number {
  const { sealedMemoryFile }: typeof import("./memory-file.ts") = require("./memory-file.ts");
  return sealedMemoryFile(name, path);
}

function openAddon(fd: number): { addon: Addon; fd: number } {
  const module = { exports: {} as Addon };
  openLibrary("its native addon", fd, (path) => process.dlopen(module, path));
  return { addon: module.exports, fd };
}

/** The descriptor stays open for good: `dlopen` knows a library by its path, so the number must not be used again. */
function openLibrary(what: string, fd: number, open: (path: string) => void): void {
  try {
    open(`/proc/self/fd/${fd}`);
  } catch (cause) {
    const reason = existsSync("/proc/self/fd")
      ? `${messageOf(cause)}. It needs glibc and libstdc++ (the package libstdc++6 or libstdc++).`
      : "/proc is not mounted. Mount it with: mount -t proc proc /proc";
    throw new Failure(`saltbox cannot load ${what}: ${reason}`, { cause });
  }
}
