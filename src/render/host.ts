// What a render is given: the file to render, and its view of the minion.
import type { MinionConfig } from "../config/minion.ts";
import type { FileSource } from "../files/source.ts";
import type { Logger } from "../host/log.ts";
import type { Dict, Value } from "../value/value.ts";
import type { StandIns } from "./stand-ins.ts";

export interface RenderHost {
  readonly config: MinionConfig;
  readonly grains: Dict;
  /** Called only when a template reads the pillar. */
  pillar(): Dict;
  readonly files: FileSource;
  readonly log: Logger;
  /** With these, what templates print is never read as YAML or JSON. The result holds them until they are filled. */
  readonly standIns?: StandIns | undefined;
  hasModule(name: string): boolean;
  hasFunction(name: string): boolean;
  /** Loads every module. */
  functionNames(): string[];
  callFunction(name: string, positional: readonly Value[], keywords: Dict): Value;
}

export interface RenderSource {
  readonly text: string;
  /** The name in messages. For a file of the tree, its path from the roots. */
  readonly path: string;
  readonly saltenv: string;
  readonly sls?: string | undefined;
  readonly localPath?: string | undefined;
}
