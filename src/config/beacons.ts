// The settings of beacons.
import { arg } from "../value/arg.ts";

export const beaconKeys = {
  // Any value will do here, so that a mistake in it cannot keep the minion from starting.
  beacons: arg.value("What the minion watches and reports as events; see beacons.md.").default(new Map()),
  loop_interval: arg.number("Seconds between the readings of a beacon that has no `interval`.", 0.01).default(1),
};
