// One hash for all that a tree serves: its environments, paths and contents, wherever its folders are.
import { existsSync, readdirSync } from "node:fs";
import { resolve } from "node:path";
import type { Roots } from "../config/shared.ts";
import { ANY_ENVIRONMENT } from "./held-roots.ts";
import type { RootsSource } from "./roots.ts";

/** Undefined if `deadline` passes first. The hashes made so far are cached, so the next try gets further. */
export function treeDigest(source: RootsSource, roots: Roots, deadline: number): string | undefined {
  const hasher = new Bun.CryptoHasher("sha256");
  for (const environment of environmentsOf(roots)) {
    hasher.update(JSON.stringify([environment]));
    for (const path of source.contents(environment)) {
      hasher.update(JSON.stringify([path, source.find(environment, [path])[0]?.hash]));
      if (performance.now() > deadline) return undefined;
    }
  }
  return hasher.digest("hex").slice(0, 16);
}

/** `__env__` stands for each name that has a folder, and for itself, which gives the folders that all names share. */
function environmentsOf(roots: Roots): string[] {
  const found = (roots.get(ANY_ENVIRONMENT) ?? []).flatMap((template) => {
    const [before = "", after] = resolve(template).split(ANY_ENVIRONMENT);
    if (after === undefined) return [];
    const [prefix, suffix = ""] = [before.slice(before.lastIndexOf("/") + 1), after.split("/")[0]];
    const folder = before.slice(0, before.length - prefix.length);
    return (existsSync(folder) ? readdirSync(folder) : [])
      .filter((name) => name.startsWith(prefix) && name.endsWith(suffix) && !name.startsWith("."))
      .map((name) => name.slice(prefix.length, name.length - suffix.length));
  });
  return [...new Set([...roots.keys(), ...found.sort()])];
}
