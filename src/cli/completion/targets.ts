// The candidates that come from the master: minions' ids, and nodegroups.
import { homedir } from "node:os";
import { type MasterConfig, masterKeys } from "../../config/master.ts";
import type { KeyRecord, KeyState } from "../../store/records.ts";
import { str } from "../../value/repr.ts";
import { MasterClient } from "../../wire/master-client.ts";
import { type CommandLine, readFlags } from "../parse.ts";
import { loadConfig } from "../settings.ts";
import { configFlags } from "../shared-flags.ts";
import { readTarget, targetFlags } from "../target-flags.ts";

/** The shell takes no keys meanwhile. */
const MASTER_MS_MAX = 2000;

const KEY_FLAGS: Readonly<Record<string, (state: KeyState) => boolean>> = {
  "--accept": (state) => state !== "accepted",
  "--reject": (state) => state !== "rejected",
  "--delete": () => true,
  "--print": () => true,
  "--finger": () => true,
};

export async function targetsFor(line: CommandLine, last: string): Promise<string[]> {
  const { targetType } = readTarget(readFlags(targetFlags, line).flags, last);
  if (targetType === "nodegroup") return [...configOf(line).nodegroups.keys()].map(str);
  if (targetType !== "glob" && targetType !== "list") return [];
  const ids = await idsOf(line, (state) => state === "accepted");
  if (targetType === "glob") return ids.map(asGlob);
  const earlier = last.slice(0, last.lastIndexOf(",") + 1);
  return ids.filter((id) => !/[,\s]/.test(id)).map((id) => earlier + id);
}

/** For a flag of `saltbox key`, to which a comma would mean two ids. */
export async function keyIds(flagNames: readonly string[], line: CommandLine): Promise<string[]> {
  const isWanted = KEY_FLAGS[flagNames.at(-1) ?? ""];
  return isWanted ? (await idsOf(line, isWanted)).filter((id) => !id.includes(",")).map(asGlob) : [];
}

/** A glob that matches only this id. */
const asGlob = (id: string): string => id.replace(/[*?[]/g, "[$&]");

async function idsOf(line: CommandLine, isWanted: (state: KeyState) => boolean): Promise<string[]> {
  using master = new MasterClient(configOf(line).sock_dir);
  const listed = master.call("keys.list", undefined).then(
    ({ result }): readonly KeyRecord[] => result,
    () => [],
  );
  const keys = await Promise.race([listed, Bun.sleep(MASTER_MS_MAX).then(() => [])]);
  return [...new Set(keys.filter(({ state }) => isWanted(state)).map(({ id }) => id))].sort();
}

function configOf({ typed, words }: CommandLine): MasterConfig {
  // The shell has expanded nothing yet.
  const atHome = (path: string) => path.replace(/^~(?=\/|$)/, homedir);
  const expanded = [...typed].map(([flag, { name, values }]) => [flag, { name, values: values.map(atHome) }] as const);
  return loadConfig("master", masterKeys, readFlags(configFlags, { typed: new Map(expanded), words })).config;
}
