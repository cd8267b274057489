// Minions' keys. Each request needs the right to the wheel function that does the same.

import * as v from "valibot";
import type { Arguments } from "../../formats/arguments.ts";
import { callBody } from "../../formats/call.ts";
import { keyKind } from "../../runners/wheel/key-views.ts";
import type { KeyRecord } from "../../store/records.ts";
import { dict } from "../../value/value.ts";
import { fingerprint } from "../../wire/link-keys.ts";
import { MasterClient } from "../../wire/master-client.ts";
import { text } from "../../wire/messages.ts";
import type { Call } from "../call.ts";
import { HttpFailure } from "../route.ts";
import type { KeyState } from "./contract.ts";
import { countsBy, dataRoute, hostId, paging, search } from "./requests.ts";

const STATES: readonly KeyState[] = ["pending", "denied", "rejected", "accepted"];

/** A connection with the rights of that runner, once the master has said that the caller may run it so. */
async function asRunner(call: Call, fun: string, given: Arguments): Promise<MasterClient> {
  await call.master.call("runners.check", { fun }, { body: callBody(given) });
  const credential = { token: call.session.token, address: call.address, isInRunner: true };
  return call.hold(new MasterClient(call.config.sock_dir, undefined, credential));
}

export const keys = dataRoute(
  { state: v.optional(v.picklist(STATES)), search, ...paging },
  async ({ state, search = "", offset, limit }, call) => {
    const master = await asRunner(call, "wheel.key.finger", { positional: ["*"], keywords: new Map() });
    const all = (await master.call("keys.list", undefined)).result;
    const sought = search.trim().toLowerCase();
    const isFound = ({ id, publicKey }: KeyRecord) =>
      id.toLowerCase().includes(sought) || fingerprint(publicKey).includes(sought);
    const matched = all
      .filter((key) => (state ?? key.state) === key.state && isFound(key))
      .sort((a, b) => STATES.indexOf(a.state) - STATES.indexOf(b.state) || (a.id < b.id ? -1 : 1));
    return {
      keys: matched.slice(offset, offset + limit).map(({ id, state, publicKey }) => ({
        id,
        state,
        kind: keyKind(publicKey),
        fingerprint: fingerprint(publicKey),
      })),
      matched: matched.length,
      byState: countsBy(STATES, all, (key) => key.state),
    };
  },
);

export const key = dataRoute(
  {
    id: hostId,
    kind: v.optional(v.picklist(["salt", "saltbox"])),
    state: v.picklist(STATES),
    fingerprint: text(255),
    action: v.picklist(["accept", "reject", "delete"]),
  },
  async ({ id, kind, state, action, fingerprint: shown }, call) => {
    const keywords = dict(action === "delete" || state === "pending" ? {} : { [`include_${state}`]: true });
    const master = await asRunner(call, `wheel.key.${action}`, { positional: [id], keywords });
    const isShown = (key: string) => fingerprint(key) === shown && (kind ?? keyKind(key)) === keyKind(key);
    const named = (await master.call("keys.list", undefined)).result.filter(
      (each) => each.id === id && each.state === state && isShown(each.publicKey),
    );
    if (named.length === 0)
      throw new HttpFailure(409, `${id} has no ${state} key with that fingerprint any more. Nothing was changed.`);
    if ((await master.call("keys.change", { action, keys: named })).result.length === 0)
      throw new HttpFailure(409, `The key of ${id} changed meanwhile, is in that state, or is another id's too.`);
    return {};
  },
);
