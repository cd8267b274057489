// The operations that give an overview of the fleet and its jobs.
import * as v from "valibot";

export const fleetParams = {
  "fleet.overview": v.undefined(),
};

export interface FleetResults {
  "fleet.overview": undefined;
}
