// A worker's service that gives the digest of one of the master's trees.
import { limits } from "../../config/limits.ts";
import type { MasterConfig } from "../../config/master.ts";
import { openFileRoots, openPillarRoots } from "../../files/configured.ts";
import { treeDigest } from "../../files/digest.ts";
import { HashCache } from "../../files/hash.ts";
import type { Service } from "./services.ts";

export function treeService(config: MasterConfig): Service {
  // A cache that is smaller than the tree would have lost each hash by its next turn.
  const hashes = new HashCache(limits.listEntriesMax);
  return (request) => {
    const isPillar = request.get("tree") === "pillar_roots";
    using source = isPillar ? openPillarRoots(config, hashes) : openFileRoots(config, { warning() {} }, hashes);
    const deadline = performance.now() + limits.workerMsMax / 2;
    return treeDigest(source, isPillar ? config.pillar_roots : config.file_roots, deadline) ?? null;
  };
}
