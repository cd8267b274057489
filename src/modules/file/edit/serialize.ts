// Keeps data in a file, as YAML, JSON or another format.
import { defineState, type Plan, type StateContext } from "../../../declare/state.ts";
import { entryBehind } from "../../../host/entry.ts";
import { type ArgValues, arg } from "../../../value/arg.ts";
import { Failure } from "../../../value/failure.ts";
import { mergeValues } from "../../../value/merge.ts";
import { lookupPath } from "../../../value/path.ts";
import { type Dict, dict, equals, isDict, isTruthy, itemsOf, keyIn, type Value } from "../../../value/value.ts";
import { managed } from "../managed.ts";
import { managedArgs } from "../managed-arguments.ts";
import { name, show_changes } from "./arguments.ts";
import { open } from "./editable.ts";

const options = (doc: string) =>
  arg
    .custom<Dict>(doc, "a mapping, or a list of mappings", (value) => {
      const parts = itemsOf(value) ?? [value];
      return parts.every(isDict) ? new Map(parts.flatMap((part) => [...part])) : undefined;
    })
    .optional();

/** An argument that file.managed reads and checks. */
const handedOn = (key: keyof typeof managedArgs) => arg.value(managedArgs[key].parts.doc).default(null);

const fileArgs = {
  user: handedOn("user"),
  group: handedOn("group"),
  mode: arg.value("The mode in octal.").default(null),
  backup: handedOn("backup"),
  makedirs: handedOn("makedirs"),
  encoding_errors: handedOn("encoding_errors"),
};

const serializeArgs = {
  name,
  dataset: arg.value("The data.").default(null),
  dataset_pillar: arg.string("The pillar key that holds the data.").optional(),
  serializer: arg.string("The format: yaml, which is the default, json, keyvalue, configparser or python.").optional(),
  formatter: arg.string("An older name for `serializer`.").optional(),
  serializer_opts: options("Options for writing that format, such as `indent`."),
  deserializer_opts: options("Options for reading it."),
  merge_if_exists: arg.boolean("Merge the data, at every depth, into what the file holds.").default(false),
  create: managedArgs.create,
  encoding: arg.string("The file's encoding. If one is given, YAML does not escape what is beyond ASCII.").optional(),
  show_changes,
  ...fileArgs,
};

type SerializeArgs = ArgValues<typeof serializeArgs>;

const serializers = (): typeof import("../../slsutil/serializers.ts") => require("../../slsutil/serializers.ts");

function formatOf({ serializer, formatter }: SerializeArgs): string {
  if (serializer && formatter) throw new Failure("Give only one of serializer and formatter.");
  return (serializer || formatter || "yaml").toLowerCase();
}

function datasetOf({ dataset, dataset_pillar: key }: SerializeArgs, context: StateContext): Value {
  if (key && isTruthy(dataset)) throw new Failure("Give only one of dataset and dataset_pillar.");
  const data = key ? (lookupPath(context.pillar(), key) ?? null) : dataset;
  if (data !== null) return data;
  throw new Failure(key ? `The pillar key '${key}' has no value.` : "Give dataset or dataset_pillar.");
}

/** Undefined if there is nothing to merge into. */
function presentData(args: SerializeArgs): Dict | undefined {
  if (!args.merge_if_exists || entryBehind(args.name)?.kind !== "file") return undefined;
  const format = formatOf(args);
  const { read } = serializers().serializerNamed(format);
  if (!read) throw new Failure(`merge_if_exists cannot be used with the serializer '${format}', which only writes.`);
  const { text } = open(args.name, { encoding: args.encoding });
  try {
    const data = text.trim() === "" ? null : read(text, args.deserializer_opts ?? new Map());
    if (data === null || isDict(data)) return data ?? undefined;
    throw new Failure("It does not hold a mapping.");
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    throw new Failure(`Cannot merge into ${args.name} as ${format}: ${error.message}`, { cause: error });
  }
}

function serialized(data: Value, args: SerializeArgs): string {
  const format = formatOf(args);
  const usual = new Map([
    ["yaml", dict({ default_flow_style: false, allow_unicode: Boolean(args.encoding) })],
    ["json", dict({ indent: 2, separators: [",", ": "], sort_keys: true })],
  ]).get(format);
  const chosen = new Map([...(usual ?? []), ...(args.serializer_opts ?? [])]);
  return `${serializers().serializerNamed(format).write(data, chosen)}\n`;
}

/** How Salt shows the old value of a new key. */
const NO_VALUE = "<_null_>";

function dataDiff(before: Dict, after: Dict): Dict {
  const differences: Dict = new Map();
  for (const [key, fresh] of after) {
    const old = before.get(keyIn(before, key));
    if (old !== undefined && equals(old, fresh)) continue;
    const isNested = isDict(old) && isDict(fresh);
    differences.set(
      key,
      isNested ? dataDiff(old, fresh) : dict({ new: fresh, old: old === undefined ? NO_VALUE : old }),
    );
  }
  return differences;
}

function withDiff(plan: Plan, diff: Dict): Plan {
  if (plan.kind !== "change") return plan;
  const changes = new Map([...plan.predicted.changes, ["diff", diff]]);
  return {
    ...plan,
    predicted: { ...plan.predicted, changes },
    applied: (results) => ({ ...plan.applied(results), changes }),
  };
}

export const serialize = defineState({
  doc: "Keep data in a file, as YAML, JSON or another format.",
  args: serializeArgs,
  observe(args, context) {
    const { name, user, group, mode, backup, makedirs, create, encoding, encoding_errors, show_changes } = args;
    const [dataset, present] = [datasetOf(args, context), presentData(args)];
    if (present && !isDict(dataset)) throw new Failure(`Only a mapping can be merged into ${name}.`);
    const merged = present && isDict(dataset) ? mergeValues(present, dataset) : undefined;
    const diff = present && merged && dataDiff(present, merged);
    // A file that agrees already keeps its layout and its comments.
    const contents = diff?.size === 0 ? undefined : serialized(merged ?? dataset, args);
    const file = dict({
      name,
      contents,
      user,
      group,
      mode,
      backup,
      makedirs,
      create,
      encoding,
      encoding_errors,
      show_changes,
    });
    return { writing: managed.prepare(file, context), diff };
  },
  plan: (args, { writing, diff }) => (diff?.size && args.show_changes ? withDiff(writing, diff) : writing),
});
