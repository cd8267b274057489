// A new call in the addon can quietly raise the oldest system that saltbox runs on.
import { expect, test } from "bun:test";
import { resolve } from "node:path";
import { runProcess, Scratch, saltbox } from "../support/binary.ts";

const inCheckout = (path: string) => resolve(import.meta.dir, "../..", path);
const check = (...files: string[]) => runProcess([inCheckout("scripts/symbol-versions"), ...files]);

test("the executable and both embedded libraries need at most glibc 2.25 and the libstdc++ of GCC 7", async () => {
  const libraries = ["addon", "libzmq"].map((name) => inCheckout(`build/embedded/${name}.so`));
  const { status, stdout, stderr } = await check(saltbox[0], ...libraries);
  expect({ status, stderr }).toEqual({ status: 0, stderr: "" });
  expect(stdout).toMatch(/libzmq\.so: .*GLIBC_2\.25\b/);
});

test("a library that needs more is refused, with the symbol named", async () => {
  using scratch = new Scratch({ "new.cc": "#include <unistd.h>\nint thread() { return gettid(); }" });
  await runProcess(["g++", "-shared", "-fPIC", "new.cc", "-o", "new.so"], { cwd: scratch.root });
  const { status, stderr } = await check(scratch.path("new.so"));
  expect(status).toBe(1);
  expect(stderr).toMatch(/new\.so needs GLIBC_2\.30, .*gettid/);
});

test("a file that is not a program is refused", async () => {
  expect((await check(inCheckout("LICENSE"))).status).toBe(1);
});
