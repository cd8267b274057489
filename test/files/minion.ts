// A job's context on a minion with no master.
import { minionConfig } from "../../src/config/minion.ts";
import type { Context } from "../../src/declare/context.ts";
import { Logger } from "../../src/host/log.ts";
import { createContext } from "../../src/modules/context.ts";
import { localSite } from "../../src/modules/local-site.ts";
import { dict, type Value } from "../../src/value/value.ts";
import type { Scratch } from "../support/binary.ts";

/** It uses the scratch folder's `salt`, `pillar` and `cache`. */
export function localContext(scratch: Scratch, settings: Record<string, Value> = {}): Context {
  const roots = (folder: string) => dict({ base: [scratch.path(folder)] });
  const paths = {
    root_dir: scratch.root,
    cachedir: "/cache",
    file_roots: roots("salt"),
    pillar_roots: roots("pillar"),
  };
  const config = minionConfig(dict({ id: "web1", ...paths, ...settings }));
  const job = { jid: "", isFollowed: false, retcode: 0, output() {}, stateFinished() {} };
  return createContext({ config, grains: dict(), site: localSite(config), job, log: new Logger("quiet") });
}
