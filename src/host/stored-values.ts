// A mapping that a module keeps from one job to the next, in a private file with a format version.
import { existsSync, readFileSync } from "node:fs";
import { decodeDict, encode } from "../value/codec.ts";
import { Failure } from "../value/failure.ts";
import { asDict, type Dict, dict } from "../value/value.ts";
import { writeAtomically } from "./atomic-file.ts";

const FORMAT = 1;

/** A missing file is an empty mapping. */
export function readValues(path: string): Dict {
  if (!existsSync(path)) return new Map();
  const stored = decodeDict(readFileSync(path));
  if (stored.get("format") === FORMAT) return asDict(stored.get("values"));
  throw new Failure(`${path} is not of format ${FORMAT}. It may be from a newer saltbox.`);
}

export const writeValues = (path: string, values: Dict): void =>
  writeAtomically(path, encode(dict({ format: FORMAT, values })), { mode: 0o600 });
