// git's settings, of one repository or of a user: functions and states.
import type { Context } from "../../declare/context.ts";
import { defineFunction } from "../../declare/function.ts";
import { change, defineState, refuse, unchanged } from "../../declare/state.ts";
import { type ArgValues, arg } from "../../value/arg.ts";
import { ArgumentFailure } from "../../value/failure.ts";
import { str } from "../../value/repr.ts";
import { dict, equals, itemsOf } from "../../value/value.ts";
import { cwd, flag, output_encoding, resultArgs, userArgs, word } from "./arguments.ts";
import { Git } from "./git.ts";

const key = word("The setting, such as `user.email`.");
const keyPattern = word("A regular expression for the settings' names.");
const value_regex = arg.string("Only values that fit this regular expression.").optional();
const global = flag("The user's own settings, not a repository's.");
const scopeArgs = { cwd: cwd.optional(), ...userArgs, ...resultArgs, global };
const stateScopeArgs = { repo: cwd.optional(), ...userArgs, output_encoding, global };

const valueArgs = {
  value: arg.string("Its one value.").optional(),
  multivar: arg
    .custom("Its several values.", "a list, or text with commas", (value) =>
      value === null ? undefined : (itemsOf(value)?.map(str) ?? str(value).split(",")),
    )
    .optional(),
};

class Settings {
  readonly git: Git;
  private readonly command: string[];

  constructor(
    args: { cwd?: string | undefined; repo?: string | undefined; user: string | undefined; global: boolean },
    context: Context,
  ) {
    const folder = args.cwd ?? args.repo;
    if (!folder && !args.global) throw new ArgumentFailure("Name a repository, or set 'global'.");
    this.git = new Git({ user: args.user, cwd: args.global ? undefined : folder }, context);
    this.command = ["config", args.global ? "--global" : "--local"];
  }

  valuesOf(name: string): string[] | null {
    return this.read("--get-all", name) ?? null;
  }

  matching(pattern: string, values: string | undefined): Map<string, string[]> {
    const rows = this.read("--get-regexp", pattern, values) ?? [];
    const groups = Map.groupBy(rows, (row) => row.replace(/\n.*/s, ""));
    return new Map(Array.from(groups, ([name, group]) => [name, group.map((row) => row.slice(name.length + 1))]));
  }

  words(action: string, name: string, value?: string): string[] {
    return [...this.command, action, "--", name, ...(value === undefined ? [] : [value])];
  }

  assignments(name: string, values: readonly string[], adds = false): string[][] {
    return values.map((value, index) => this.words(adds || index > 0 ? "--add" : "--replace-all", name, value));
  }

  private read(action: string, name: string, values?: string): string[] | undefined {
    return this.git
      .ask(...this.words(action, name, values).toSpliced(1, 0, "--null"))
      ?.split("\0")
      .slice(0, -1);
  }
}

function wantedValues({ value, multivar }: ArgValues<typeof valueArgs>): string[] {
  if (value !== undefined && multivar === undefined) return [value];
  if (value === undefined && multivar?.length) return multivar;
  throw new ArgumentFailure("Give either 'value' or 'multivar'.");
}

const config_get_regexp = defineFunction({
  doc: "Return the values of each setting whose name fits a regular expression.",
  example: "'^user\\.' global=True",
  args: { key: keyPattern, value_regex, ...scopeArgs },
  run: (args, context) => new Map(new Settings(args, context).matching(args.key, args.value_regex)),
});

export const configFunctions = {
  config_get: defineFunction({
    doc: "Return a setting's value, or None.",
    example: "user.email /srv/app",
    args: { key, ...scopeArgs, all: flag("Return a list of all its values.") },
    run(args, context) {
      const values = new Settings(args, context).valuesOf(args.key);
      return args.all ? values : (values?.at(-1) ?? null);
    },
  }),
  config_get_regex: config_get_regexp,
  config_get_regexp,
  config_set: defineFunction({
    doc: "Set a setting, and return its values.",
    example: "user.email ann@example.com global=True",
    args: { key, ...valueArgs, ...scopeArgs, add: flag("Keep the values that it has.") },
    run(args, context) {
      const settings = new Settings(args, context);
      for (const words of settings.assignments(args.key, wantedValues(args), args.add)) settings.git.run(...words);
      return settings.valuesOf(args.key);
    },
  }),
  config_unset: defineFunction({
    doc: "Remove a setting.",
    example: "user.email global=True",
    args: { key, value_regex, ...scopeArgs, all: flag("Remove several values if need be.") },
    run(args, context) {
      const settings = new Settings(args, context);
      settings.git.run(...settings.words(args.all ? "--unset-all" : "--unset", args.key, args.value_regex));
      return true;
    },
  }),
};

export const configStates = {
  config_set: defineState({
    doc: "Keep one of git's settings at a value.",
    args: { name: key, ...valueArgs, ...stateScopeArgs },
    observe(args, context) {
      const settings = new Settings(args, context);
      const wanted = wantedValues(args);
      const steps = settings.assignments(args.name, wanted).map((words) => settings.git.step(...words));
      return { old: settings.valuesOf(args.name), wanted, steps };
    },
    plan({ name }, { old, wanted, steps }) {
      if (equals(old, wanted)) return unchanged(`${name} is as asked`);
      const changes = dict({ old, new: wanted });
      return {
        kind: "change",
        steps,
        // As in Salt, only a real run puts the change under the setting's name.
        predicted: { result: null, comment: `${name} would be set`, changes },
        applied: () => ({ result: true, comment: `${name} was set`, changes: new Map([[name, changes]]) }),
      };
    },
  }),
  config_unset: defineState({
    doc: "Keep git's settings unset.",
    args: {
      name: keyPattern,
      value_regex,
      ...stateScopeArgs,
      all: flag("Remove several values of one setting if need be."),
    },
    observe(args, context) {
      const settings = new Settings(args, context);
      // git gives the first and last part of a name in lower case, and lowers those of a pattern too.
      const found = settings.matching(`^${args.name.replace(/^\^|\$$/g, "")}$`, args.value_regex);
      const removals = Array.from(found.keys(), (name) => settings.words("--unset-all", name, args.value_regex));
      return { found, steps: removals.map((words) => settings.git.step(...words)) };
    },
    plan({ name, all }, { found, steps }) {
      if (found.size === 0) return unchanged(`No setting fits ${name}`);
      const several = [...found].find(([, values]) => values.length > 1);
      if (several && !all) return refuse(`${several[0]} has several such values. Set all: True to remove them.`);
      const names = [...found.keys()].join(", ");
      return change(steps, new Map(found), { pending: `${names} would be unset`, done: `Unset ${names}` });
    },
  }),
};
