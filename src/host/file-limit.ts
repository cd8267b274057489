// How many descriptors this process may have.
import { readFileSync } from "node:fs";

/** Bun has raised the soft limit to the hard one before our code runs. */
export const openFileLimit = (): number =>
  Number(/^Max open files +(\d+)/m.exec(readFileSync("/proc/self/limits", "latin1"))?.[1] ?? Number.POSITIVE_INFINITY);
