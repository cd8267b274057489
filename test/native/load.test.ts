// Loading the addon from memory, on ordinary and on hardened systems.
import { expect, test } from "bun:test";
import { closeSync, existsSync, ftruncateSync, writeSync } from "node:fs";
import { addonDescriptor } from "../../src/host/native/load.ts";
import { sealedMemoryFile } from "../../src/host/native/memory-file.ts";
import { runProcess } from "../support/binary.ts";
import { isSanitized, sanitizedAddon } from "./sanitizer.ts";
import { program } from "./support.ts";

const LOADED = "40 /memfd:saltbox-addon (deleted)\n";
const UNSHARE = ["unshare", "--mount", "--pid", "--fork", "--mount-proc"];

// The sanitizer itself needs /proc, and these programs load the ordinary build anyway.
const canUnshare = !isSanitized && (await runProcess([...UNSHARE, "true"])).status === 0;

const loadAfter = async (setUp: string) =>
  (await runProcess([...UNSHARE, "sh", "-ec", `${setUp}; exec "$@"`, "sh", ...program("loader.ts")])).stdout;

test("a file in memory cannot be changed", () => {
  const fd = sealedMemoryFile("test", import.meta.path);
  expect(() => writeSync(fd, "x", 0)).toThrow("EPERM");
  expect(() => ftruncateSync(fd, 0)).toThrow("EPERM");
  closeSync(fd);
});

test("a child loads the addon from the descriptor that it inherits", async () => {
  const child = Bun.spawn(program("loader.ts", "3"), { stdio: ["ignore", "pipe", "inherit", addonDescriptor()] });
  expect(await child.stdout.text()).toBe(isSanitized ? `40 ${sanitizedAddon}\n` : LOADED);
});

test("a descriptor that holds no addon is a plain failure", async () => {
  expect((await runProcess(program("loader.ts", "0"))).stdout).toStartWith("saltbox cannot load its native addon: ");
});

test.skipIf(!canUnshare)("it loads where the temp folder is noexec (needs root)", async () => {
  expect(await loadAfter("mount -t tmpfs -o noexec none /mnt; export TMPDIR=/mnt")).toBe(LOADED);
});

test.skipIf(!canUnshare || !existsSync("/proc/sys/vm/memfd_noexec"))(
  "it loads where executable memory files are forbidden (needs root and Linux 6.3)",
  async () => {
    // The setting belongs to the pid namespace, and ends with it.
    expect(await loadAfter("echo 2 >/proc/sys/vm/memfd_noexec")).toBe(LOADED);
  },
);

test.skipIf(!canUnshare)("without /proc it says what to mount (needs root)", async () => {
  expect(await loadAfter("mount -t tmpfs none /proc")).toContain("/proc is not mounted");
});
