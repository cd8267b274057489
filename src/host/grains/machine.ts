import { machine as bunMachine } from "node:os";

/** The processor as `uname -m` and package names have it. Bun alone says "arm64". */
export const machine = (): string => (process.arch === "arm64" ? "aarch64" : bunMachine());
