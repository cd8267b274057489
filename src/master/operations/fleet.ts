// The overviews of the fleet and its jobs. Their code is loaded on first use.
import type { FleetResults } from "../../wire/fleet-operations.ts";
import type { Policies } from "../access/policies.ts";
import type { Core } from "../core.ts";
import type { OperatorTable } from "./gate.ts";
import type { Outside } from "./operator.ts";

const hosts = (): typeof import("../overview/hosts.ts") => require("../overview/hosts.ts");
const jobs = (): typeof import("../overview/jobs.ts") => require("../overview/jobs.ts");
const rights = (): typeof import("../overview/rights.ts") => require("../overview/rights.ts");

export const fleetOperations = (core: Core, outside: Outside): Pick<OperatorTable, keyof FleetResults> => ({
  "fleet.rights": (_, { principal }) => ({ result: rights().rightsShown(principal.caller) }),
  "fleet.revision": () => ({ result: core.roster.revision }),
  "fleet.hosts": async ({ id }, { principal }) => ({
    body: await hosts().hostOverviews(core, outside, principal.caller, id),
  }),
  "fleet.grains": async ({ id }, { principal }) => ({
    body: (await rights().mayReadGrains(principal.caller, id)) ? core.roster.storedGrains(id) : undefined,
  }),
  "fleet.jobs": async (query, { principal }) => ({ result: await jobs().viewOf(core, principal.caller).list(query) }),
  "fleet.job": ({ jid }, { principal }) => jobs().viewOf(core, principal.caller).detail(jid),
  "fleet.return": ({ jid, host }, { principal }) => jobs().viewOf(core, principal.caller).returnOf(jid, host),
});

/** Each narrows itself to what its caller sees, since counts and pages cannot be narrowed afterwards. */
export const FLEET_POLICIES: Pick<Policies, keyof FleetResults> = {
  "fleet.rights": "anyone",
  "fleet.revision": "anyone",
  "fleet.hosts": "anyone",
  "fleet.grains": "anyone",
  "fleet.jobs": "anyone",
  "fleet.job": "anyone",
  "fleet.return": "anyone",
};
