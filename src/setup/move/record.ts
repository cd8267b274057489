// What a move notes of the salt-minion that it found, so as to stop it and to start it again.
import * as v from "valibot";
import { Failure } from "../../value/failure.ts";
import type { Layout } from "../install/layout.ts";
import { type Step, textAt } from "../install/plan.ts";

const FORMAT = 1;

const schema = v.object({
  pidFile: v.string(),
  configDir: v.string(),
  cacheDir: v.string(),
  start: v.union([
    v.object({ unit: v.string() }),
    v.object({ argv: v.array(v.string()), env: v.record(v.string(), v.string()) }),
  ]),
});
export type SaltDaemon = v.InferOutput<typeof schema>;

const pathOf = (layout: Layout): string => layout.under("/var/lib/saltbox/moved-minion.json");

export const hasRecord = (layout: Layout): boolean => textAt(pathOf(layout)) !== undefined;

/** An environment may hold secrets. */
export const recordStep = (layout: Layout, salt: SaltDaemon): Step => ({
  op: "write",
  path: pathOf(layout),
  content: `${JSON.stringify({ format: FORMAT, ...salt })}\n`,
  mode: 0o600,
});

export function readRecord(layout: Layout): SaltDaemon {
  const path = pathOf(layout);
  const parsed = v.safeParse(v.pipe(v.string(), v.parseJson(), v.looseObject({ format: v.number() })), textAt(path));
  if (parsed.success && parsed.output.format > FORMAT)
    throw new Failure(`${path} has format ${parsed.output.format}, from a newer saltbox; this one reads ${FORMAT}.`);
  if (parsed.success && v.is(schema, parsed.output)) return parsed.output;
  throw new Failure(`${path}, the record of this host's move, is missing or damaged.`);
}
