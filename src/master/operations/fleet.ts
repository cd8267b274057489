// The overviews of the fleet and its jobs.
import type { FleetResults } from "../../wire/fleet-operations.ts";
import type { Policies } from "../access/policies.ts";
import type { Core } from "../core.ts";
import type { OperatorTable } from "./gate.ts";
import type { Outside } from "./operator.ts";

export const fleetOperations = (_core: Core, _outside: Outside): Pick<OperatorTable, keyof FleetResults> => ({
  "fleet.overview": () => ({}),
});

export const fleetPolicies = (_core: Core, _table: OperatorTable): Pick<Policies, keyof FleetResults> => ({
  "fleet.overview": "owner",
});
