// The pieces that the data routes' requests are checked with.
import * as v from "valibot";
import { text } from "../../wire/messages.ts";
import type { Call } from "../call.ts";
import type { DataRoutes } from "./contract.ts";

export type Answer<Name extends keyof DataRoutes> = DataRoutes[Name]["response"];

export interface DataRoute<Name extends keyof DataRoutes> {
  readonly schema: v.GenericSchema;
  answer(request: never, call: Call): Promise<Answer<Name>>;
}

/** A field that the route does not have is refused. */
export const dataRoute = <Entries extends v.ObjectEntries, Response>(
  entries: Entries,
  answer: (request: v.InferOutput<v.StrictObjectSchema<Entries, undefined>>, call: Call) => Promise<Response>,
) => ({ schema: v.strictObject(entries), answer });

export const hostId = text(255);
export const search = v.optional(text(255));

/** A query gives numbers as text. */
export const queryNumber = (least: number, most: number, fallback: number) =>
  v.optional(
    v.pipe(v.string(), v.digits(), v.transform(Number), v.minValue(least), v.maxValue(most)),
    String(fallback),
  );

export const paging = { offset: queryNumber(0, Number.MAX_SAFE_INTEGER, 0), limit: queryNumber(1, 1000, 100) };

export function countsBy<Item, Kind extends string>(
  kinds: readonly Kind[],
  items: readonly Item[],
  kindOf: (item: Item) => Kind,
): Record<Kind, number> {
  const counts = Object.fromEntries(kinds.map((kind) => [kind, 0])) as Record<Kind, number>;
  for (const item of items) counts[kindOf(item)]++;
  return counts;
}
