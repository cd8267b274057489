// Grains: the facts about a host. They come from files and the kernel, so collecting them starts no program.
import { join } from "node:path";
import { readMappingFile } from "../../config/load.ts";
import type { MinionConfig } from "../../config/minion.ts";
import { type Dict, deepCopy, dict } from "../../value/value.ts";
import { systemText } from "../system-file.ts";
import { distributionGrains } from "./distribution.ts";
import { hardwareGrains } from "./hardware.ts";
import { defaultMinionId, nameGrains } from "./names.ts";
import { networkGrains } from "./network.ts";
import { processGrains, systemGrains } from "./system.ts";
import { virtualGrains } from "./virtual.ts";

export { defaultMinionId };

export const grainsFile = (config: MinionConfig): string => join(config.config_dir, "grains");

/** The core grains, overridden by the `grains` file, overridden by the `grains` setting. */
export function collectGrains(config: MinionConfig): Dict {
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
  return new Map([...core, ...readMappingFile(grainsFile(config)), ...deepCopy(config.grains)]);
}
