// Runs the functions in `_grains/`, and keeps what they return for processes that run no extensions.
import { rmSync } from "node:fs";
import { limits } from "../../config/limits.ts";
import type { Context } from "../../declare/context.ts";
import { writeAtomically } from "../../host/atomic-file.ts";
import { collectGrains, keptGrains, keptGrainsFile } from "../../host/grains/index.ts";
import { encode } from "../../value/codec.ts";
import { Failure } from "../../value/failure.ts";
import { type Dict, equals, isDict, typeName } from "../../value/value.ts";
import { currentCopy, moduleNames } from "./folder.ts";

/** A file that fails keeps its last grains, since states may be chosen by them, and gets a warning. */
export function computeGrains(context: Context): { hasChanged: boolean; warnings: string[] } {
  const { config } = context;
  const copy = currentCopy(config);
  if (!copy) return { hasChanged: false, warnings: [] };
  const before = keptGrains(config);
  const after: Dict = new Map();
  const warnings: string[] = [];

  for (const file of moduleNames(copy, "grains").map((name) => `_grains/${name}.ts`)) {
    try {
      const grains = grainsFrom(copy, file, { ...context, grains: collectGrains(config, new Map()) });
      if (encode(new Map(after).set(file, grains)).length > limits.grainsBytesMax / 2) {
        throw new Failure(`${file}: Its grains are too large. Move large data to pillar.`);
      }
      after.set(file, grains);
    } catch (error) {
      if (!(error instanceof Failure)) throw error;
      warnings.push(error.message.startsWith(file) ? error.message : `${file}: ${error.message}`);
      after.set(file, before.get(file) ?? new Map());
    }
  }
  const hasChanged = !equals(before, after);
  if (hasChanged && after.size === 0) rmSync(keptGrainsFile(config), { force: true });
  else if (hasChanged) writeAtomically(keptGrainsFile(config), encode(after), { mode: 0o600 });
  return { hasChanged, warnings };
}

function grainsFrom(copy: string, file: string, context: Context): Dict {
  const { loadExtension }: typeof import("./load.ts") = require("./load.ts");
  const extension = loadExtension(copy, file);
  const names = extension.names("functions");
  if (names.length === 0) {
    throw extension.failure ?? new Failure("It exports nothing that is made by defineFunction.");
  }
  return new Map(
    names.flatMap((name) => {
      const definition = extension.functionNamed(name);
      if (definition instanceof Failure) throw definition;
      const grains = definition?.call([], new Map(), context) ?? new Map();
      if (isDict(grains)) return [...grains];
      throw new Failure(`'${name}' must return a mapping of grains, not a ${typeName(grains)}.`);
    }),
  );
}
