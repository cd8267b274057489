// What the beacons' process tells the minion. The minion sends it `{options, beacons}` whenever those change.

export type Report =
  /** Its body is the event's data. */
  | { readonly type: "event"; readonly tag: string }
  | { readonly type: "log"; readonly level: "warning" | "error"; readonly beacon: string; readonly text: string }
  /** A sign of life, with the beacon whose work is under way, if any. */
  | { readonly type: "alive"; readonly beacon?: string | undefined }
  /** The beacons of one more message are in place. */
  | { readonly type: "ready" }
  /** A `run_once` beacon has run. */
  | { readonly type: "spent"; readonly beacon: string };

/** The field that tells one event from all others, so that the reactor knows an event which was sent again. */
export const BEACON_EVENT_KEY = "_uuid";
