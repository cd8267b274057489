// The addresses at which a minion looks for a master, in the order in which it tries them.
import { limits } from "../../config/limits.ts";
import type { MinionConfig } from "../../config/minion.ts";
import { addressesOf } from "./join-client.ts";

const isRandom = (config: MinionConfig): boolean =>
  config.random_master ?? config.master_shuffle ?? config.master_type !== "failover";

/** How long one of `count` masters has to answer, after so many rounds in which none did. A lone one gets all the time. */
export const answerMs = (count: number, silentRounds: number): number =>
  Math.min(limits.handshakeMsMax, count > 1 ? limits.nextMasterMs * 2 ** silentRounds : Infinity);

/** `onFault` hears of each name that has no address. */
export async function masterAddresses(
  config: MinionConfig,
  silentRounds: number,
  onFault: (error: unknown) => void,
): Promise<string[]> {
  const waitMs = answerMs(config.master.length, silentRounds);
  const found = await Promise.all(config.master.map((name) => addressesOf(name, waitMs).catch(onFault)));
  const addresses = [...new Set(found.flatMap((some) => some ?? []))];
  if (!isRandom(config)) return addresses;
  // IPv4 comes first, as for one name: a host that has no route to IPv6 may find out only by waiting.
  const ranks = new Map(addresses.map((address) => [address, Math.random() + Number(address.includes(":"))]));
  return addresses.sort((a, b) => Number(ranks.get(a)) - Number(ranks.get(b)));
}
