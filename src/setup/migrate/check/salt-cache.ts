// What a Salt master keeps on disk: accepted keys, each minion's grains and pillar, and recent jobs.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { limits } from "../../../config/limits.ts";
import { fromArgList } from "../../../formats/call.ts";
import { statOf } from "../../../host/entry.ts";
import { decodeDict } from "../../../value/codec.ts";
import { Failure } from "../../../value/failure.ts";
import { str } from "../../../value/repr.ts";
import { type Dict, isDict, itemsOf, type Value } from "../../../value/value.ts";
import type { SaltConfig } from "../salt-config.ts";
import { type Findings, unknown } from "./findings.ts";

export function namesIn(folder: string, findings: Findings): string[] {
  return findings.attempt(folder, () => (statOf(folder, true) ? readdirSync(folder).sort() : [])) ?? [];
}

const visibleIn = (folder: string, findings: Findings): string[] =>
  namesIn(folder, findings).filter((name) => !name.startsWith("."));

/** Undefined if it is not there, or cannot be used. */
function readPacked(path: string, findings: Findings): Dict | undefined {
  return findings.attempt(path, () => {
    const stat = statOf(path, true);
    if (!stat) return undefined;
    if (!stat.isFile()) throw new Failure("It is not a regular file.");
    if (stat.size > limits.saltCacheFileBytesMax)
      throw new Failure(`It has ${stat.size} bytes; the limit is ${limits.saltCacheFileBytesMax}.`);
    return decodeDict(readFileSync(path));
  });
}

export const acceptedIds = (salt: SaltConfig, findings: Findings): string[] =>
  visibleIn(join(salt.pkiDir, "minions"), findings);

export function cachedData(salt: SaltConfig, id: string, findings: Findings): { grains?: Dict; pillar?: Dict } {
  const data = readPacked(join(salt.cacheDir, "minions", id, "data.p"), findings);
  const [grains, pillar] = [data?.get("grains"), data?.get("pillar")];
  return { ...(isDict(grains) && grains.size > 0 && { grains }), ...(isDict(pillar) && { pillar }) };
}

export interface CachedCall {
  readonly jid: string;
  readonly fun: string;
  readonly positional: readonly Value[];
  readonly keywords: Dict;
  readonly returners: readonly string[];
  /** Those that returned. */
  readonly minions: readonly string[];
  /** False if Salt did not have the function there either, as after a typing mistake. */
  wasAvailableOn(id: string): boolean;
}

/** One for each function of each job. They are read as they are asked for, since arguments can be large. */
export function* cachedCalls(salt: SaltConfig, findings: Findings): Generator<CachedCall> {
  const root = join(salt.cacheDir, "jobs");
  const folders = visibleIn(root, findings).flatMap((shard) =>
    visibleIn(join(root, shard), findings).map((name) => join(root, shard, name)),
  );
  if (folders.length > limits.saltJobsReadMax)
    findings.add(
      unknown("file", root, `Only ${limits.saltJobsReadMax} of its ${folders.length} jobs were read.`, root),
    );
  for (const folder of folders.slice(0, limits.saltJobsReadMax)) {
    const load = readPacked(join(folder, ".load.p"), findings);
    const [fun, args] = [load?.get("fun"), load?.get("arg") ?? load?.get("fun_args")];
    if (!load || !fun) continue;
    const minions = visibleIn(folder, findings).filter((name) => name !== "jid" && name !== "endtime");
    const returners = str(load.get("ret") ?? "").split(",");
    const several = itemsOf(fun);
    for (const [at, name] of (several ?? [fun]).entries()) {
      yield {
        jid: str(load.get("jid") ?? "?"),
        fun: str(name),
        ...fromArgList(several ? itemsOf(args)?.[at] : args),
        returners: returners.filter((returner) => /^\w+$/.test(returner)),
        minions,
        wasAvailableOn(id) {
          const returned = readPacked(join(folder, id, "return.p"), findings)?.get("return");
          const own = several && isDict(returned) ? returned.get(name) : returned;
          return !(typeof own === "string" && /is not available|__virtual__ returned False/.test(own));
        },
      };
    }
  }
}
