// What comparing one host gives. A host prints it as JSON for the master, so it has a format number.
import * as v from "valibot";

const differenceSchema = v.object({
  kind: v.picklist(["only-salt", "only-saltbox", "argument", "order", "refused", "compile"]),
  /** As `file.managed: ID`. Null where no one state is at fault. */
  state: v.nullable(v.string()),
  sls: v.nullable(v.string()),
  /** The argument, and the way into it. */
  argument: v.nullable(v.string()),
  /** Each side's value, or its account of the state. Null for what that side does not have. */
  salt: v.nullable(v.string()),
  saltbox: v.nullable(v.string()),
});

export const outcomeSchema = v.object({
  format: v.literal(1),
  id: v.string(),
  result: v.picklist(["same", "different", "moved", "error"]),
  /** In Salt's compile. */
  states: v.number(),
  differences: v.array(differenceSchema),
  warnings: v.array(v.string()),
  error: v.nullable(v.string()),
});

export type Difference = v.InferOutput<typeof differenceSchema>;
export type Outcome = v.InferOutput<typeof outcomeSchema>;

export const outcomeOf = (id: string, result: Outcome["result"], rest: Partial<Outcome> = {}): Outcome => ({
  ...{ format: 1, id, result, states: 0, differences: [], warnings: [], error: null },
  ...rest,
});

export const differenceOf = (kind: Difference["kind"], rest: Partial<Difference>): Difference => ({
  ...{ kind, state: null, sls: null, argument: null, salt: null, saltbox: null },
  ...rest,
});
