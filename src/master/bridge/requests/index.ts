// The fixed table of what a Salt minion may ask.
import type { RequestKind } from "../request.ts";
import * as files from "./files.ts";
import * as pillar from "./pillar.ts";
import * as reports from "./reports.ts";

export const REQUESTS: ReadonlyMap<string, RequestKind> = new Map(Object.entries({ ...files, ...pillar, ...reports }));
