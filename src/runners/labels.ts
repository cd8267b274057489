// Labels: attributes that the operator gives a minion on the master, and that the minion cannot forge.
import { arg } from "../value/arg.ts";
import { decodeDict, encode } from "../value/codec.ts";
import { Failure } from "../value/failure.ts";
import { str } from "../value/repr.ts";
import type { Dict } from "../value/value.ts";
import { defineDirectRunner, type RunnerContext } from "./declare.ts";

// There is no target type: picking hosts by their grains would let a minion choose its own labels.
const minions = arg.string("An id, or a glob over the accepted ids.");

async function labelsOf({ master }: RunnerContext, glob: string): Promise<Map<string, Dict>> {
  const matched = new Set((await master.call("targets.resolve", { target: glob, targetType: "glob" })).result.minions);
  if (matched.size === 0) throw new Failure(`No accepted key matches '${glob}'. See 'saltbox key'.`);
  const all = (await master.call("minions.list", undefined)).result;
  return new Map(
    all.filter(({ id }) => matched.has(id)).map(({ id, labels }) => [id, labels ? decodeDict(labels) : new Map()]),
  );
}

async function edit(context: RunnerContext, glob: string, change: (labels: Dict) => void): Promise<Dict> {
  const all = await labelsOf(context, glob);
  for (const labels of all.values()) change(labels);
  await Promise.all(
    Array.from(all, ([id, labels]) => context.master.call("labels.set", { id }, { body: encode(labels) })),
  );
  return all;
}

export const get = defineDirectRunner({
  doc: "Show the labels of minions.",
  example: "'db*'",
  args: { minions: minions.default("*") },
  run: ({ minions }, context) => labelsOf(context, minions),
});

export const set = defineDirectRunner({
  doc: "Set labels on minions, keeping their others. Targets see them at once, and pillar from its next compile.",
  example: "db1 role=db",
  args: { minions, labels: arg.extra("The labels.") },
  run({ minions, labels }, context) {
    if (labels.size === 0) throw new Failure("Give at least one label, such as role=db.");
    return edit(context, minions, (own) => {
      for (const [name, value] of labels) own.set(name, value);
    });
  },
});

export const remove = defineDirectRunner({
  doc: "Remove labels from minions.",
  example: "db1 role",
  args: { minions, names: arg.rest("The labels' names.") },
  run: ({ minions, names }, context) =>
    edit(context, minions, (own) => {
      for (const name of names) own.delete(str(name));
    }),
});
