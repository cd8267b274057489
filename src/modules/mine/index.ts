// The mine: returns that minions leave with the master, for one another to read.
import { limits } from "../../config/limits.ts";
import type { Context } from "../../declare/context.ts";
import { callFunction, defineFunction } from "../../declare/function.ts";
import type { Module } from "../../declare/module.ts";
import { compileTarget, UnknownNodegroup } from "../../target/index.ts";
import { arg } from "../../value/arg.ts";
import { encode } from "../../value/codec.ts";
import { explain, Failure } from "../../value/failure.ts";
import { str } from "../../value/repr.ts";
import { asDict, type Dict, isDict, isTruthy, itemsOf, type Value } from "../../value/value.ts";
import { type Collected, keeperFor } from "./keepers.ts";
import { answerTo, queryArgs, targetArgs } from "./query.ts";

const OWN_KEYWORDS = ["mine_function", "allow_tgt", "allow_tgt_type"];
const NAME_LENGTH_MAX = 255;

interface Definition {
  readonly name: string;
  readonly operands: readonly Value[];
  readonly keywords: Dict;
}

/** `settings` is a mapping of keywords, or a list of operands and such mappings. */
function definitionOf([name, settings]: [Value, Value]): Definition {
  const items = isDict(settings) ? [settings] : (itemsOf(settings) ?? []);
  const keywords: Dict = new Map(items.filter(isDict).flatMap((item) => [...item]));
  return { name: str(name), operands: items.filter((item) => !isDict(item)), keywords };
}

const calledBy = ({ name, keywords }: Definition): string => str(keywords.get("mine_function") ?? name);
const passedOn = ({ keywords }: Definition): Dict =>
  new Map([...keywords].filter(([key]) => !OWN_KEYWORDS.includes(str(key))));
const configured = (context: Context): Dict => asDict(callFunction(context, "config.merge", ["mine_functions"]));

/** The master would let nobody read under a malformed target, so that is reported here, where its author looks. */
function readersOf({ keywords }: Definition): Collected["readers"] {
  if (!isTruthy(keywords.get("allow_tgt"))) return null;
  const target = targetArgs.tgt.read("allow_tgt", keywords.get("allow_tgt"));
  const type = targetArgs.tgt_type.read("allow_tgt_type", keywords.get("allow_tgt_type"));
  try {
    compileTarget(target, type, { nodegroups: new Map() });
  } catch (error) {
    if (!(error instanceof UnknownNodegroup)) throw error;
  }
  return [target, type];
}

/** A function that fails is logged, and costs only its own entry. */
function collect(definition: Definition, context: Context): Collected[] {
  const { name, operands } = definition;
  const { retcode } = context.job;
  try {
    if (name.length > NAME_LENGTH_MAX) throw new Failure(`Its name is longer than ${NAME_LENGTH_MAX} characters.`);
    const readers = readersOf(definition);
    const value = callFunction(context, calledBy(definition), operands, passedOn(definition));
    return [{ name, value, readers, data: encode(value) }];
  } catch (error) {
    context.log.error(`The mine function '${name}' failed. ${explain(error)}`);
    return [];
  } finally {
    context.job.retcode = retcode;
  }
}

/** Whether every function's return was kept. */
function store(definitions: readonly Definition[], clear: boolean, context: Context): boolean {
  const keeper = keeperFor(context);
  const entries = definitions.flatMap((definition) => collect(definition, context));
  const refused = keeper.put(entries, clear);
  const room = `${limits.mineFunctionsMax} functions and ${limits.mineBytesMax} bytes`;
  for (const name of refused) context.log.error(`The mine has no room for '${name}'. A minion may keep ${room}.`);
  return entries.length - refused.length === definitions.length;
}

const update = defineFunction({
  doc: "Run the `mine_functions` of the configuration and pillar, and put their returns in the mine.",
  args: {
    clear: arg.boolean("Drop what was kept before.").default(false),
    mine_functions: arg
      .custom("The functions to run in place of the configured ones.", "a mapping, or a list of names", (value) => {
        const names = itemsOf(value);
        return isDict(value) ? value : names && new Map<Value, Value>(names.map((name) => [name, null]));
      })
      .optional(),
  },
  run({ clear, mine_functions }, context) {
    const wanted = mine_functions?.size ? mine_functions : configured(context);
    if (wanted.size === 0 && !clear) return null;
    store(Array.from(wanted, definitionOf), clear, context);
    return true;
  },
});

const send = defineFunction({
  doc: "Run one function, and put its return in the mine. Returns whether it got there.",
  example: "addresses mine_function=network.ip_addrs eth0 allow_tgt='web*'",
  args: {
    name: arg.string("The name in the mine, and the function unless `mine_function` names another."),
    args: arg.rest("The function's arguments."),
    kwargs: arg.extra("Its keywords, and any of `mine_function`, `allow_tgt` and `allow_tgt_type`."),
  },
  run: ({ name, args, kwargs }, context) => store([{ name, operands: args, keywords: kwargs }], false, context),
});

const get = defineFunction({
  doc: "Return what the targeted minions have put in the mine, by id.",
  example: "'*' network.ip_addrs",
  args: { ...queryArgs, exclude_minion: arg.boolean("Leave this minion out.").default(false) },
  run(args, context) {
    const found = keeperFor(context).get(args);
    if (args.exclude_minion) for (const byId of found.values()) asDict(byId).delete(context.config.id);
    return answerTo(args, new Map([...found].filter(([, byId]) => isTruthy(byId))));
  },
});

function remove(name: string | null, context: Context): true {
  keeperFor(context).remove(name);
  return true;
}

const functions = {
  update,
  send,
  get,
  delete: defineFunction({
    doc: "Remove one of this minion's functions from the mine.",
    example: "network.ip_addrs",
    args: { fun: arg.string("Its name in the mine.") },
    run: ({ fun }, context) => remove(fun, context),
  }),
  flush: defineFunction({
    doc: "Remove all of this minion's data from the mine.",
    args: {},
    run: (_, context) => remove(null, context),
  }),
  valid: defineFunction({
    doc: "Return those of the configured mine functions that exist, with their arguments.",
    args: {},
    run(_, context) {
      const all = configured(context);
      const described = [...all].flatMap(([name, settings]): [Value, Value][] => {
        const definition = definitionOf([name, settings]);
        if (!context.registry.findFunction(calledBy(definition))) return [];
        if (!definition.keywords.has("mine_function"))
          return [[name, isDict(settings) ? passedOn(definition) : settings]];
        const keywords = Array.from(passedOn(definition), (pair) => new Map([pair]));
        return [[name, new Map([[calledBy(definition), [...definition.operands, ...keywords]]])]];
      });
      return all.size > 0 ? new Map(described) : null;
    },
  }),
};

export default { functions } satisfies Module;
