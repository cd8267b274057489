// How `saltbox run` and `saltbox runner` reach their master: through its socket, or by URL.
import { statSync } from "node:fs";
import { type MasterConfig, masterConfig, masterKeys } from "../config/master.ts";
import { socketPath } from "../wire/local.ts";
import { MasterClient } from "../wire/master-client.ts";
import { remoteFlags } from "./commands/run-flags.ts";
import { type FlagValues, type Invocation, UsageFailure } from "./flags.ts";
import { loadConfig } from "./settings.ts";
import type { configFlags } from "./shared-flags.ts";

type Table = typeof remoteFlags & typeof configFlags;
export type ConnectFlags = FlagValues<Table>;

export interface Access extends AsyncDisposable {
  readonly master: MasterClient;
  /** Root or the master's own user, who has its files too. */
  readonly isOwner: boolean;
}

/** Flags that name a master on this host beat the environment. */
export const urlOf = ({ url, configDir, rootDir }: ConnectFlags): string | undefined =>
  url ?? ((!configDir && !rootDir && process.env.SALTBOX_URL) || undefined);

/** A master on this host has no say in a command to another, unless its folder is named. */
export const operatorConfig = (invocation: Invocation<Table>): MasterConfig =>
  urlOf(invocation.flags) !== undefined && invocation.flags.configDir === undefined
    ? masterConfig(invocation.settings)
    : loadConfig("master", masterKeys, invocation).config;

export async function reachMaster({ sock_dir }: MasterConfig, flags: ConnectFlags): Promise<Access> {
  const url = urlOf(flags);
  if (url !== undefined) return (require("./remote.ts") as typeof import("./remote.ts")).reachByUrl(url, flags);
  for (const [key, { parts }] of Object.entries(remoteFlags)) {
    if (!flags[key as keyof ConnectFlags]) continue;
    throw new UsageFailure(
      `'${parts.names.at(-1)}' needs --url, the address of the master's HTTP API. Its socket knows you by your account.`,
    );
  }
  const master = new MasterClient(sock_dir);
  return { master, isOwner: ownsMaster(sock_dir), [Symbol.asyncDispose]: async () => master[Symbol.dispose]() };
}

function ownsMaster(sockDir: string): boolean {
  const uid = process.geteuid?.();
  try {
    return uid === 0 || statSync(socketPath("master", sockDir)).uid === uid;
  } catch {
    // Some runners need no master, and connecting says what is wrong.
    return true;
  }
}
