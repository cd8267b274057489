// Functions whose arguments name other functions, or carry code. A caller needs the right to those as well.
import { bind } from "../../declare/bind.ts";
import type { Arguments } from "../../formats/arguments.ts";
import { fromArgList, functionsOf, toArgList } from "../../formats/call.ts";
import { registry } from "../../modules/registry.ts";
import { findRunner, jobFunOf } from "../../runners/registry.ts";
import { arg } from "../../value/arg.ts";
import { ArgumentFailure } from "../../value/failure.ts";
import { str } from "../../value/repr.ts";
import { asDict, type Dict, dict, isDict, isTruthy, itemsOf, type Value } from "../../value/value.ts";

/**
 * Where a call runs. `same` is wherever its wrapper does, and `anywhere` on hosts that the gate will not get to check.
 * `job` is a job that a runner submits, and `master` a runner or a wheel function.
 */
export type Place = "same" | "anywhere" | "job" | "master";

export interface Call extends Arguments {
  readonly fun: string;
  readonly place: Place;
}

/** A runner reads this host's data without asking the master. No id stands for all hosts. */
export interface Sight {
  readonly host: string | undefined;
}

type Bound = Readonly<Record<string, Value | undefined>>;
type Rule = (args: Bound, fun: string) => (Call | Sight)[];

/** Only a grant with no condition on the arguments allows a call that has none. */
const freely = (fun: string, place: Place = "same"): Call => ({ fun, place, positional: [], keywords: new Map() });

/** Code can do anything, so it needs what a shell would. */
export const shell = (place?: Place): Call => freely("cmd.run", place);

const USES_PILLAR = /^(?:runner\.)?state\./;

const shellIf = (holds: boolean): Call[] => (holds ? [shell()] : []);
const isGiven = (value: Value | undefined): boolean => (value ?? null) !== null;
const isOwnFile = (address: Value | undefined): boolean => str(address ?? "").startsWith("salt://");
const listIn = (value: Value | undefined): Value[] => arg.list("").default([]).read("args", value);

const named = (fun: Value | undefined, positional: Value | undefined, keywords?: Value, place: Place = "same") => ({
  fun: str(fun ?? null),
  place,
  positional: listIn(positional),
  keywords: asDict(keywords),
});

/** For a call that travels as a job does, where a last mapping can turn into keywords. */
const asJob = (call: Call): Call => ({ ...call, ...fromArgList(toArgList(call)) });

/** For a call whose arguments cannot be foreseen. It must be allowed with any. */
const withAnyArguments = (fun: string, place: Place): Call[] =>
  functionsOf(fun).flatMap((name) => [
    freely(name, place),
    ...(RULES.has(name) || USES_PILLAR.test(name) ? [shell(place)] : []),
  ]);

/** A runner that leaves its caller behind has the rights of the master's owner. */
const asOwner = (fun: string): Call[] => [freely(fun, "master"), shell("anywhere")];

function onMinions({ fun, arg: given, kwarg }: Bound, place: Place): Call[] {
  const { argumentsOf }: typeof import("../../runners/minion-call.ts") = require("../../runners/minion-call.ts");
  const name = str(fun ?? null);
  if (functionsOf(name).length > 1) return withAnyArguments(name, place);
  return [asJob({ fun: name, place, ...argumentsOf(listIn(given), asDict(kwarg)) })];
}

function forMine(name: Value | undefined, positional: Value | undefined, keywords: Dict, place?: Place): Call {
  const passedOn = new Map([...keywords].filter(([key]) => !/^(?:mine_function|allow_tgt(?:_type)?)$/.test(str(key))));
  return named(keywords.get("mine_function") ?? name, positional, passedOn, place);
}

function mineCalls(functions: Value | undefined, place?: Place): Call[] {
  const entries = isDict(functions) ? [...functions] : listIn(functions).map((name) => [name, null] as const);
  return entries.map(([name, settings]) => {
    const items = isDict(settings) ? [settings] : (itemsOf(settings) ?? []);
    const keywords: Dict = new Map(items.filter(isDict).flatMap((item) => [...item]));
    const operands = items.filter((item) => !isDict(item));
    return forMine(name, operands, keywords, place);
  });
}

const scheduled: Rule = (args) => [
  asJob(named(args.function, args.job_args, args.job_kwargs)),
  // A returner's settings can name any file to write.
  ...shellIf(isGiven(args.return_kwargs)),
];

/** Unless the call is replaced whole, it keeps a function or arguments that only the host knows. */
const rescheduled: Rule = (args, fun) => {
  const { hasTrigger }: typeof import("../../schedule/items.ts") = require("../../schedule/items.ts");
  if (isGiven(args.function) && (args.replace === true || hasTrigger(dict(args)))) return scheduled(args, fun);
  return shellIf([args.function, args.job_args, args.job_kwargs, args.return_kwargs].some(isGiven));
};

const scheduledOnMaster: Rule = (args) =>
  isGiven(args.function) ? asOwner(jobFunOf(str(args.function ?? null))) : [shell("anywhere")];

const rendersRequest = (options: Dict): Call[] =>
  shellIf(isTruthy(options.get("data_render")) || isTruthy(options.get("header_render")));

/** These choose what runs as surely as the command does, so they would undo a condition on it. */
const steersCommand: Rule = ({ source, template, env, shell, prepend_path }, fun) =>
  [!isOwnFile(source) && template, env, shell, prepend_path].some(isFilled) ? [freely(fun)] : [];

const isFilled = (value: unknown): boolean =>
  value instanceof Map ? value.size > 0 : Array.isArray(value) ? value.length > 0 : Boolean(value);

const each = (names: string, rule: Rule) => names.split(" ").map((name): [string, Rule] => [name, rule]);

export const RULES: ReadonlyMap<string, Rule> = new Map([
  ...each("state.single state.low state.high state.template state.template_str", () => [shell()]),
  ...each("cmd.run cmd.run_all cmd.run_stdout cmd.run_stderr cmd.run_bg cmd.run_chroot cmd.retcode", steersCommand),
  ...each("cmd.shell cmd.script cmd.script_retcode cmd.exec_code cmd.exec_code_all", steersCommand),
  ...each("cp.get_file cp.get_dir", ({ template }) => shellIf(isTruthy(template))),
  ...each("cp.get_template debconf.set_template", ({ path }) => shellIf(!isOwnFile(path))),
  ["slsutil.renderer", (args) => shellIf(!isOwnFile(args.path) || args.default_renderer !== "jinja|yaml")],
  ["http.query", ({ data_render, header_render }) => rendersRequest(dict({ data_render, header_render }))],
  ["http.wait_for_successful_query", ({ kwargs }) => rendersRequest(asDict(kwargs))],
  ["saltbox.upgrade", ({ source }) => shellIf(!isOwnFile(source))],

  ["test.cross_test", ({ func, args }) => [named(func, args)]],
  ["test.try", ({ module, keywords }) => [named(module, [], keywords)]],
  ["mine.send", ({ name, args, kwargs }) => [forMine(name, args, asDict(kwargs))]],
  ["mine.update", ({ mine_functions }) => mineCalls(mine_functions)],
  ["schedule.add", scheduled],
  ["schedule.modify", rescheduled],

  ...each("publish.publish publish.full_data", ({ fun }) => withAnyArguments(str(fun ?? null), "anywhere")),
  ["publish.runner", ({ fun }) => asOwner(`runner.${str(fun ?? null)}`)],
  ["saltutil.cmd", (args) => onMinions(args, "anywhere")],
  ["saltutil.runner", ({ name }) => asOwner(jobFunOf(str(name ?? null)))],
  ["saltutil.wheel", ({ name }) => asOwner(`wheel.${str(name ?? null)}`)],
  ["minion.list", () => [freely("wheel.key.list_all", "master")]],

  ["runner.salt.cmd", ({ fun, args, kwargs }) => [named(fun, args, kwargs)]],
  ["runner.salt.execute", (args) => onMinions(args, "job")],
  ["runner.mine.update", ({ mine_functions }) => mineCalls(mine_functions, "job")],
  ...each("runner.state.orchestrate_single runner.state.orchestrate_high", () => [shell()]),
  ...each("runner.schedule.add runner.schedule.modify", scheduledOnMaster),
  ...each("runner.migrate.minion runner.migrate.undo runner.migrate.finish", () => [freely("cmd.run_all", "job")]),
  ["runner.manage.down", ({ removekeys }) => (removekeys ? [freely("wheel.key.delete", "master")] : [])],
  // With other grains, a host gets another's pillar. The top file names every host.
  ["runner.pillar.show_pillar", ({ minion, kwargs }) => [{ host: isTruthy(kwargs) ? undefined : str(minion ?? null) }]],
  ["runner.pillar.show_top", () => [{ host: undefined }]],
]);

/** A slot in `pillar=` would be called by the first state that uses the value. */
const hasSlot = ({ fun, positional, keywords }: Call): boolean =>
  USES_PILLAR.test(fun) && str([positional, keywords]).includes("__slot__");

/** What the call leads to at one remove. Its arguments are bound by the function's own declaration. */
export function impliedBy(call: Call): (Call | Sight)[] {
  const { fun, positional, keywords } = call;
  const rule = RULES.get(fun);
  if (!rule) return shellIf(hasSlot(call));
  const definition = call.place === "master" ? findRunner(fun.replace(/^runner\./, "")) : registry.findFunction(fun);
  try {
    return rule(bind(definition?.args ?? {}, positional, keywords) as Bound, fun);
  } catch (error) {
    if (!(error instanceof ArgumentFailure)) throw error;
    // Another version, or an extension, may accept what we cannot read. A call with no arguments carries nothing.
    if (positional.length + keywords.size === 0) return [];
    return [rule === steersCommand ? freely(fun) : shell()];
  }
}
