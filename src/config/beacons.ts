// The settings of beacons.
export const beaconKeys = {};
