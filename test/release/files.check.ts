// The folder that scripts/release makes.
import { expect, test } from "bun:test";
import { readdirSync, readFileSync } from "node:fs";
import { released, succeed } from "./support.ts";

const cwd = released("");

test("SHA256SUMS covers every other file", async () => {
  const checked = (await succeed(["sha256sum", "--check", "--strict", "SHA256SUMS"], { cwd })).match(/^[^:\n]+/gm);
  expect([...checked, "SHA256SUMS"].sort()).toEqual(readdirSync(cwd).sort());
});

test.each([
  ["saltbox-linux-x64", 62],
  ["saltbox-linux-arm64", 183],
])("%s is for its processor, and its compressed copies unpack to it", async (name, elfMachine) => {
  expect(readFileSync(released(name)).readUInt16LE(18)).toBe(elfMachine);
  await succeed(["sh", "-c", `gzip -dc ${name}.gz | cmp - ${name} && xz -dc ${name}.xz | cmp - ${name}`], { cwd });
});
