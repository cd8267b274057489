// Functions that change the environment of this job, and so of the commands that it goes on to run.
import { defineFunction } from "../../declare/function.ts";
import { setOwnVariable } from "../../host/environment.ts";
import { type ArgValues, arg } from "../../value/arg.ts";
import { Failure } from "../../value/failure.ts";
import { str } from "../../value/repr.ts";
import type { Dict, Value } from "../../value/value.ts";

const false_unsets = arg.boolean("Have False remove a variable, instead of emptying it.").default(false);
const permanent = arg.value("It is for Windows, and has no effect.").default(false);

export const settingArgs = {
  false_unsets,
  clear_all: arg.boolean("Treat every other variable as if it were given as False.").default(false),
  update_minion: arg.boolean("Change them for later jobs too, until the minion restarts.").default(false),
  permanent,
};

/** New values by name. None removes a variable. */
type Variables = Map<string, string | null>;

function valueFor(name: string, given: Value, falseUnsets: boolean): string | null {
  if (!/^[^=\0]+$/.test(name)) throw new Failure(`${JSON.stringify(name)} cannot be the name of a variable.`);
  if (given === false) return falseUnsets ? null : "";
  if (typeof given === "string" && !given.includes("\0")) return given;
  throw new Failure(`The value of ${name} must be text or False. Put a number in quotes.`);
}

export function variablesFor(given: Dict, { false_unsets, clear_all }: ArgValues<typeof settingArgs>): Variables {
  const cleared = clear_all ? Object.keys(process.env).map((name): [Value, Value] => [name, false]) : [];
  return new Map([...cleared, ...given].map(([name, value]) => [str(name), valueFor(str(name), value, false_unsets)]));
}

export const setval = defineFunction({
  doc: "Set an environment variable for the rest of this job, and return its value.",
  example: "LANG C.UTF-8",
  args: { key: arg.string("The variable."), val: arg.value("Text, or False."), false_unsets, permanent },
  run({ key, val, false_unsets }) {
    if (typeof val !== "string" && val !== false) return false;
    const value = valueFor(key, val, false_unsets);
    setOwnVariable(key, value ?? undefined);
    return value;
  },
});

export const setenv = defineFunction({
  doc: "Set environment variables for the rest of this job, and return their values.",
  example: "'{LANG: C.UTF-8, TZ: UTC}'",
  args: { environ: arg.dict("Text or False, by name."), ...settingArgs },
  run(args, { site }) {
    if (args.environ.values().some((value) => typeof value !== "string" && value !== false)) return false;
    const variables = variablesFor(args.environ, args);
    for (const [name, value] of variables) setOwnVariable(name, value ?? undefined);
    if (args.update_minion) site.master?.request("minion.environ", variables);
    return variables;
  },
});
