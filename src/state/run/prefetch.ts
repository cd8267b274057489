// Fetches the `salt://` files that a run names in a few batches, so that no state pays a round trip for its own.
import type { Context } from "../../declare/context.ts";
import { parseSaltUrl } from "../../files/url.ts";
import { Failure } from "../../value/failure.ts";
import { str } from "../../value/repr.ts";
import { itemsOf } from "../../value/value.ts";
import type { Chunk } from "../compile/chunks.ts";

export function prefetchSources(chunks: readonly Chunk[], { files, log }: Context): void {
  const pathsByEnvironment = new Map<string, Set<string>>();
  for (const { args, saltenv } of chunks) {
    for (const value of args.values()) {
      for (const item of itemsOf(value) ?? [value]) {
        const url = typeof item === "string" && parseSaltUrl(item, str(args.get("saltenv") ?? saltenv ?? "base"));
        if (url) pathsByEnvironment.getOrInsert(url.saltenv, new Set()).add(url.path);
      }
    }
  }
  for (const [saltenv, paths] of pathsByEnvironment) {
    try {
      const entries = files.find(saltenv, [...paths]).filter((entry) => entry !== undefined);
      files.prefetch?.(saltenv, entries);
    } catch (error) {
      if (!(error instanceof Failure)) throw error;
      log.debug("Fetching ahead failed; each state will ask for its own files", { saltenv, cause: error.message });
    }
  }
}
