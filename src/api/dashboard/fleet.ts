// Who the user is, and their hosts. The master gives the list, and it is searched and sorted here.
import * as v from "valibot";
import { VERSION } from "../../config/version.ts";
import { OWNER } from "../../store/records.ts";
import { decode } from "../../value/codec.ts";
import type { HostOverview } from "../../wire/fleet-operations.ts";
import type { MasterClient } from "../../wire/master-client.ts";
import { HttpFailure } from "../route.ts";
import type { Health, Host, HostDetail, HostPresence } from "./contract.ts";
import { countsBy, dataRoute, hostId, paging, search } from "./requests.ts";
import { valueText } from "./texts.ts";

/** Both have the worst first. */
const PRESENCES: readonly HostPresence[] = ["disconnected", "never", "expected", "connected"];
const HEALTHS: readonly Health[] = ["failed", "drifted", "clean", "unknown"];

const naturally = new Intl.Collator("en", { numeric: true }).compare;

/** The list comes sorted by id, which breaks the ties. */
const ORDERS = {
  id: () => 0,
  health: (a, b) => HEALTHS.indexOf(a.health) - HEALTHS.indexOf(b.health),
  presence: (a, b) => PRESENCES.indexOf(a.presence) - PRESENCES.indexOf(b.presence),
  version: (a, b) => (a.version === b.version ? 0 : naturally(a.version ?? "", b.version ?? "")),
  lastRun: (a, b) => (b.lastRun?.at ?? 0) - (a.lastRun?.at ?? 0),
} satisfies Record<string, (a: Host, b: Host) => number>;

function healthOf({ lastRun }: HostOverview): Health {
  if (!lastRun) return "unknown";
  if (lastRun.failed > 0) return "failed";
  return lastRun.changed + lastRun.pending > 0 ? "drifted" : "clean";
}

export async function hostsSeen(master: MasterClient, id?: string): Promise<HostDetail[]> {
  const { body } = await master.call("fleet.hosts", { id });
  const hosts: HostOverview[] = JSON.parse(new TextDecoder().decode(body));
  return hosts.map((host) => Object.assign(host, { health: healthOf(host) }));
}

const searchedText = ({ id, version = "", labels, grains }: Host): string =>
  [id, version, ...[labels, grains].flatMap((texts) => Object.entries(texts).map((pair) => pair.join(":")))]
    .join(" ")
    .toLowerCase();

export const me = dataRoute({}, async (_, { master, session: { identity, login, permissions } }) => ({
  user: identity.user,
  eauth: identity.eauth,
  expiresAt: login.expiresAt,
  version: VERSION,
  permissions: identity.eauth === OWNER ? "" : valueText(permissions).text,
  may: (await master.call("fleet.rights", undefined)).result,
}));

export const fleet = dataRoute(
  {
    search,
    presence: v.optional(v.picklist(PRESENCES)),
    health: v.optional(v.picklist(HEALTHS)),
    sort: v.optional(v.picklist(Object.keys(ORDERS) as (keyof typeof ORDERS)[]), "id"),
    ...paging,
  },
  async ({ search = "", presence, health, sort, offset, limit }, { master }) => {
    const all = await hostsSeen(master);
    const words = search.toLowerCase().split(/\s+/).filter(Boolean);
    const matched = all.filter((host) => {
      if ((presence ?? host.presence) !== host.presence || (health ?? host.health) !== host.health) return false;
      const text = words.length > 0 ? searchedText(host) : "";
      return words.every((word) => text.includes(word));
    });
    return {
      hosts: matched.sort(ORDERS[sort]).slice(offset, offset + limit),
      matched: matched.length,
      total: all.length,
      byPresence: countsBy(PRESENCES, all, (host) => host.presence),
      byHealth: countsBy(HEALTHS, all, (host) => host.health),
    };
  },
);

export const host = dataRoute({ id: hostId }, async ({ id }, { master }) => {
  const [found] = await hostsSeen(master, id);
  if (!found) throw new HttpFailure(404, `No accepted key has the id '${id}'.`);
  const { body } = await master.call("fleet.grains", { id });
  return { ...found, allGrains: body.length > 0 ? valueText(decode(body)) : undefined };
});
