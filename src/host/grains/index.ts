// Grains: the facts about a host. They come from files and the kernel, so collecting them starts no program.
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { readMappingFile } from "../../config/load.ts";
import type { MinionConfig } from "../../config/minion.ts";
import { decodeDict } from "../../value/codec.ts";
import { type Dict, deepCopy, dict, isDict } from "../../value/value.ts";
import { systemText } from "../system-file.ts";
import { distributionGrains } from "./distribution.ts";
import { hardwareGrains } from "./hardware.ts";
import { defaultMinionId, nameGrains } from "./names.ts";
import { networkGrains } from "./network.ts";
import { processGrains, systemGrains } from "./system.ts";
import { virtualGrains } from "./virtual.ts";

export { defaultMinionId };

export const grainsFile = (config: MinionConfig): string => join(config.config_dir, "grains");

export const keptGrainsFile = (config: MinionConfig): string => join(config.cachedir, "extmods", "grains");

/** What each file in `_grains/` gave when a job last ran it. */
export function keptGrains(config: MinionConfig): Dict {
  const path = keptGrainsFile(config);
  return existsSync(path) ? decodeDict(readFileSync(path)) : new Map();
}

/** Each overrides those before: the core grains, those of extensions, the `grains` file, the `grains` setting. */
export function collectGrains(config: MinionConfig, kept = keptGrains(config)): Dict {
  const id = config.id || defaultMinionId();
  const hardware = hardwareGrains();
  const core = dict({
    id,
    server_id: Bun.CryptoHasher.hash("sha256", id).readUInt32BE(28) % 2 ** 31,
    master: config.options.get("master"),
    ...nameGrains(),
    ...networkGrains(),
    ...distributionGrains(systemText),
    ...systemGrains(),
    ...hardware,
    ...virtualGrains(systemText, hardware.cpu_flags.includes("hypervisor")),
    ...processGrains(),
  });
  const extended = [...kept.values()].filter(isDict).flatMap((grains) => [...grains]);
  return new Map([...core, ...extended, ...readMappingFile(grainsFile(config)), ...deepCopy(config.grains)]);
}
