// Loads TypeScript that is not part of the binary, without giving any other folder a say in what runs.
import { dlopen } from "bun:ffi";
import { createRequire } from "node:module";

/** Bun would keep what it transpiles under $HOME, which under sudo may be another user's, and run it from there. */
function disableTranspilerCache(): void {
  const libc = dlopen("libc.so.6", { setenv: { args: ["ptr", "ptr", "i32"], returns: "i32" } });
  // Bun reads the C library's environment, which `process.env` does not change.
  libc.symbols.setenv(Buffer.from("BUN_RUNTIME_TRANSPILER_CACHE_PATH\0"), Buffer.from("0\0"), 1);
  libc.close();
}

/** The exports of the file at an absolute path. */
export function requireOutside(path: string): object {
  disableTranspilerCache();
  // Our own `require` would first look in the folder where the binary was built.
  return createRequire(path)(path);
}
