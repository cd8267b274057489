// Both executables at work on the oldest processors that they are meant for, under qemu-user.
import { expect, test } from "bun:test";
import { readFileSync } from "node:fs";
import { Scratch } from "../support/binary.ts";
import { applyState, released, succeed } from "./support.ts";

const x64 = [released("saltbox-linux-x64")];
const onX64 = test.skipIf(process.arch !== "x64");

// saltbox starts each job by running its own file, which takes binfmt_misc. From Linux 6.7 on, a user namespace can
// have its own, so nothing is registered on the machine.
const WITH_ARM64 = `
  mount -t binfmt_misc none /proc/sys/fs/binfmt_misc &&
  cat /usr/lib/binfmt.d/qemu-aarch64.conf >/proc/sys/fs/binfmt_misc/register &&
  QEMU_LD_PREFIX=/usr/aarch64-linux-gnu QEMU_CPU=cortex-a53 exec "$0" "$@"`;

onX64("an arm64 minion joins an x64 master and applies a state", async () => {
  const minion = ["unshare", "--map-root-user", "--mount", "sh", "-c", WITH_ARM64, released("saltbox-linux-arm64")];
  await using fleet = await applyState({ master: x64, minion, client: x64 }, "aarch64");
  expect(await fleet.minion("web1").stop()).toBe(0);
});

// What an emulated process starts runs on the real processor, so the states run in `call`, which does its own work.
onX64("the x64 executable needs no AVX", async () => {
  const nehalem = ["qemu-x86_64-static", "-cpu", "Nehalem", ...x64];
  await using fleet = await applyState({ master: nehalem, minion: nehalem, client: nehalem }, "x86_64");
  using scratch = new Scratch();
  const call = [...nehalem, "call", "-c", fleet.minion("web1").configDir, "state.apply"];
  await succeed(call, { env: { HOST_DIR: scratch.root } });
  expect(readFileSync(scratch.path("motd"), "utf8")).toBe("HELLO\nfrom x86_64\n42\n");
});
