// Where a host's mine is kept: on its master, or in a file of its own when it works without one.
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { limits } from "../../config/limits.ts";
import type { Context } from "../../declare/context.ts";
import { readValues, writeValues } from "../../host/stored-values.ts";
import { compileTarget, subjectOf, type TargetType } from "../../target/index.ts";
import { decodeDict, encode } from "../../value/codec.ts";
import { Failure } from "../../value/failure.ts";
import { str } from "../../value/repr.ts";
import { asDict, type Dict, dict, itemsOf, type Value } from "../../value/value.ts";
import type { Requester } from "../../wire/requester.ts";
import { namesIn, type Query, requestFor } from "./query.ts";

export interface Collected {
  readonly name: string;
  readonly data: Uint8Array;
  readonly value: Value;
  readonly readers: [target: string | string[], type: TargetType] | null;
}

interface Keeper {
  /** By function and id. */
  get(query: Query): Dict;
  /** Gives the names for which there was no room. */
  put(entries: readonly Collected[], clear: boolean): string[];
  /** Null stands for all functions. */
  remove(name: string | null): void;
}

function onMaster(master: Requester): Keeper {
  return {
    get: (query) => asDict(master.request("mine.get", requestFor(query))),
    put(entries, clear) {
      let room = limits.mineBytesMax;
      const sent: Collected[] = [];
      for (const entry of entries) {
        if (entry.data.length > room || sent.length >= limits.mineFunctionsMax) continue;
        room -= entry.data.length;
        sent.push(entry);
      }
      const heads = sent.map(({ name, data, readers }) => [name, data.length, readers]);
      const refused = master.request(
        "mine.put",
        dict({ heads, clear, data: Buffer.concat(sent.map(({ data }) => data)) }),
      );
      return [
        ...entries.filter((entry) => !sent.includes(entry)).map(({ name }) => name),
        ...(itemsOf(refused) ?? []).map(str),
      ];
    },
    remove: (fun) => void master.request("mine.delete", dict({ fun })),
  };
}

/** It holds this host's data only, so `allow_tgt` has nobody to keep out. */
function onHost({ config, grains, pillar }: Context): Keeper {
  const path = join(config.data_dir, "mine");
  function save(mine: Dict): void {
    mkdirSync(config.data_dir, { recursive: true, mode: 0o700 });
    writeValues(path, mine);
  }
  return {
    get(query) {
      const mine = readValues(path);
      if (!compileTarget(query.tgt, query.tgt_type, config)(subjectOf(config.id, grains, pillar))) return new Map();
      const names = namesIn(query).filter((name) => mine.has(name));
      return new Map(names.map((name) => [name, new Map([[config.id, mine.get(name) ?? null]])]));
    },
    put(entries, clear) {
      save(new Map([...(clear ? [] : readValues(path)), ...entries.map(({ name, value }) => [name, value] as const)]));
      return [];
    },
    remove: (name) => save(new Map(name === null ? [] : [...readValues(path)].filter(([kept]) => kept !== name))),
  };
}

export function keeperFor(context: Context): Keeper {
  const { master, operator } = context.site;
  const { id, file_client, master_type } = context.config;
  if (operator) {
    // Code on the master has no mine of its own. It reads as the minion whose pillar it makes, or as the master.
    const refuse = (): never => {
      throw new Failure("Only a minion can change its mine, and this runs on the master.");
    };
    const get = (query: Query) =>
      decodeDict(operator.call("mine.read", { reader: id }, encode(requestFor(query))).body);
    return { get, put: refuse, remove: refuse };
  }
  return master && file_client !== "local" && master_type !== "disable" ? onMaster(master) : onHost(context);
}
