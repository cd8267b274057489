// Ends a link to a master that a reload has taken out of the configuration. A link to one that stays is kept.
import type { MinionConfig } from "../config/minion.ts";
import type { Reloads } from "../config/reloads.ts";
import { addressesOf } from "./link/join-client.ts";
import type { LinkSession } from "./link/session.ts";

const REASON = "the configuration no longer names it";

async function leadsTo(names: Iterable<string>, { address }: LinkSession): Promise<boolean> {
  const found = await Promise.all(Array.from(names, (name) => addressesOf(name).catch(() => [])));
  return found.flat().includes(address);
}

/** What it gives must hear of each new link, since a round of attempts that has begun goes on through the old names. */
export function followMaster(
  config: MinionConfig,
  reloads: Reloads<MinionConfig>,
  liveLink: () => LinkSession | undefined,
): (session: LinkSession) => void {
  let dropped = new Set<string>();
  const closeUnlessNamed = async (session: LinkSession | undefined) => {
    if (session && !(await leadsTo(config.master, session))) session.close(REASON);
  };
  reloads.follow(["master"], ({ before, next }) => {
    dropped = dropped.union(new Set(before.master)).difference(new Set(next.master));
    if (before.master.some((name) => dropped.has(name))) void closeUnlessNamed(liveLink());
  });
  return async (session) => {
    if (await leadsTo(dropped, session)) await closeUnlessNamed(session);
  };
}
