// The fixed table of what a Salt minion may ask.
import type { RequestKind } from "../request.ts";
import * as events from "./events.ts";
import * as files from "./files.ts";
import * as keys from "./keys.ts";
import * as mine from "./mine.ts";
import * as peers from "./peers.ts";
import * as pillar from "./pillar.ts";
import * as push from "./push.ts";
import * as returns from "./returns.ts";

export const REQUESTS: ReadonlyMap<string, RequestKind> = new Map(
  [events, files, keys, mine, peers, pillar, push, returns].flatMap((kinds) => Object.entries<RequestKind>(kinds)),
);
