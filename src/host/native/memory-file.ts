// Files that exist only in memory. A library loads from one even where every writable folder is mounted noexec.
import { dlopen } from "bun:ffi";
import { readFileSync, writeFileSync } from "node:fs";
import { Failure } from "../../value/failure.ts";

/** glibc has a function for it only from 2.27 on. */
const SYS_MEMFD_CREATE = process.arch === "arm64" ? 279 : 319;
const MFD_CLOEXEC = 1;
const MFD_ALLOW_SEALING = 2;
const MFD_NOEXEC_SEAL = 8;
const F_ADD_SEALS = 1033;
/** No more seals, no shrinking, no growing and no writing. */
const ALL_SEALS = 0b1111;

/** Copies the file at `path` into memory that nobody can change, and returns the descriptor. */
export function sealedMemoryFile(name: string, path: string): number {
  const libc = dlopen("libc.so.6", {
    syscall: { args: ["i64", "ptr", "i64"], returns: "i32" },
    fcntl: { args: ["i32", "i32", "i32"], returns: "i32" },
  });
  try {
    const create = (flags: number) =>
      libc.symbols.syscall(SYS_MEMFD_CREATE, Buffer.from(`${name}\0`), MFD_CLOEXEC | MFD_ALLOW_SEALING | flags);
    // Every setting of vm.memfd_noexec allows this flag, which forbids execve but not dlopen. Linux before 6.3 lacks it.
    let fd = create(MFD_NOEXEC_SEAL);
    if (fd < 0) fd = create(0);
    if (fd < 0) {
      throw new Failure(
        `saltbox cannot load ${name}: memfd_create failed. Check the limit on open files, and any system call filter.`,
      );
    }
    writeFileSync(fd, readFileSync(path));
    if (libc.symbols.fcntl(fd, F_ADD_SEALS, ALL_SEALS) < 0) {
      throw new Failure(`saltbox cannot load ${name}: the kernel refused to seal its copy in memory.`);
    }
    return fd;
  } finally {
    libc.close();
  }
}
