// Changes the `grains` file, one job at a time.
import { mkdirSync } from "node:fs";
import { readMappingFile } from "../../config/load.ts";
import type { Context } from "../../declare/context.ts";
import { dumpYaml } from "../../formats/yaml/dump.ts";
import { defaultFileMode, writeAtomically } from "../../host/atomic-file.ts";
import { entryAt, followLinks } from "../../host/entry.ts";
import { grainsFile } from "../../host/grains/index.ts";
import { withFolderLocked } from "../../host/lock.ts";
import { type Dict, deepCopy, type Value } from "../../value/value.ts";

/** New values by top-level name. Undefined removes a grain. */
export type GrainChanges = ReadonlyMap<Value, Value | undefined>;

export interface Edit {
  readonly answer: Value;
  readonly changes?: GrainChanges;
}

/** `decide` gets a copy of the grains, with what other jobs have saved since this one began. */
export function editGrains(context: Context, refreshesPillar: boolean, decide: (grains: Dict) => Edit): Value {
  const { config, grains, site } = context;
  const path = followLinks(grainsFile(config));
  mkdirSync(config.config_dir, { recursive: true, mode: 0o755 });
  const { answer, changes } = withFolderLocked(config.config_dir, path, () => {
    const saved = readMappingFile(path);
    for (const [name, value] of saved) if (!config.grains.has(name)) grains.set(name, deepCopy(value));
    const edit = decide(deepCopy(grains));
    if (!edit.changes) return edit;
    // A grains file that anyone can write to would be refused, whatever the umask.
    const mode = entryAt(path) ? undefined : defaultFileMode() & 0o644;
    writeAtomically(path, dumpYaml(apply(edit.changes, saved), { flowStyle: false }), { mode });
    return edit;
  });
  if (!changes) return answer;
  site.publishGrains(apply(changes, grains));
  if (refreshesPillar && site.master) site.compilePillar(context, {});
  return answer;
}

function apply(changes: GrainChanges, target: Dict): Dict {
  for (const [name, value] of changes) {
    if (value === undefined) target.delete(name);
    else target.set(name, deepCopy(value));
  }
  return target;
}
