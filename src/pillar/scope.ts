// What the parts of one pillar compile share.
import type { MinionConfig } from "../config/minion.ts";
import type { FileSource } from "../files/source.ts";
import type { Logger } from "../host/log.ts";
import type { RenderHost } from "../render/pipeline.ts";
import type { Subject } from "../target/index.ts";
import type { Dict } from "../value/value.ts";
import type { Problems } from "./problems.ts";

export interface Scope {
  /** With this compile's `pillarenv`, `saltenv` and `pillar_roots`. */
  readonly config: MinionConfig;
  /** The pillar tree. */
  readonly files: FileSource;
  readonly host: RenderHost;
  readonly subject: Subject;
  readonly problems: Problems;
  readonly log: Logger;
  /** Merges by the configured strategy. `later` wins and stays as it is; `earlier` may be changed. */
  merge(earlier: Dict, later: Dict): Dict;
}
