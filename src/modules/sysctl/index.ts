// Kernel parameters, both in the running kernel and in the file that sets them at boot.
import type { Context } from "../../declare/context.ts";
import { defineFunction } from "../../declare/function.ts";
import type { Module } from "../../declare/module.ts";
import { done, reportAfter } from "../../declare/report-after.ts";
import { readSettings, rewriteSteps, withLine } from "../../declare/settings-file.ts";
import { defineState, unchanged } from "../../declare/state.ts";
import { applySteps, type Step } from "../../declare/steps.ts";
import { allParameters, parameterPath, readParameter, writeParameter } from "../../host/kernel-parameters.ts";
import { type ArgValues, arg } from "../../value/arg.ts";
import { str } from "../../value/repr.ts";
import { dict, isInt } from "../../value/value.ts";

const HEADING = ["#", "# Kernel sysctl configuration", "#"];

const name = arg.custom("The parameter, such as `vm.swappiness`.", "the name of a kernel parameter", (given) =>
  typeof given === "string" && /^\w[^\s=\0]*$/.test(given) ? given : undefined,
);
/** It keeps its type, since changes report it as it was given. */
const value = arg.custom("Its value.", "a whole number or one line of text", (given) =>
  isInt(given) || (typeof given === "string" && !/[\n\r\0]/.test(given)) ? given : undefined,
);
const settingArgs = {
  name,
  value,
  config: arg.absolutePath("The file. By default, what `sysctl.default_config` returns.").optional(),
};

type Setting = ArgValues<typeof settingArgs>;

const defaultConfig = ({ grains }: Context): string =>
  grains.get("init") === "systemd" ? "/etc/sysctl.d/99-salt.conf" : "/etc/sysctl.conf";

/** A dash before the name only tells the loader to pass over a failure. */
function parseLine(line: string): [string, string] | undefined {
  const [, key, text = ""] = /^\s*-?([^\s#;=][^=]*)=(.*)/.exec(line) ?? [];
  return key === undefined ? undefined : [key.trim(), text.trim()];
}

const spaced = (text: string | undefined) => text?.trim().replace(/\s+/g, " ");

const observe = (setting: Setting, context: Context) => ({
  running: readParameter(setting.name),
  file: readSettings(setting.config ?? defaultConfig(context)),
});

/** The kernel goes first, so that a value which it refuses never reaches the file. */
function stepsFor(setting: Setting, { running, file }: ReturnType<typeof observe>): Step[] {
  const text = str(setting.value);
  const isAboutIt = (line: string) => parameterPath(parseLine(line)?.[0] ?? "") === parameterPath(setting.name);
  const isStored = spaced(parseLine(file.lines.findLast(isAboutIt) ?? "")?.[1]) === spaced(text);
  const lines = withLine(file.exists ? file.lines : HEADING, `${setting.name} = ${text}`, isAboutIt);
  const assign: Step = { op: "call", name: "sysctl.assign", keywords: dict({ name: setting.name, value: text }) };
  return [...(spaced(running) === spaced(text) ? [] : [assign]), ...(isStored ? [] : rewriteSteps(file, lines))];
}

const functions = {
  default_config: defineFunction({
    doc: "Return the file in which parameters are kept unless another is named.",
    args: {},
    run: (_, context) => defaultConfig(context),
  }),
  show: defineFunction({
    doc: "Return every parameter of the running kernel, or those that a file sets.",
    args: { config_file: arg.absolutePath("The file.").optional() },
    run: ({ config_file }) =>
      new Map(
        config_file
          ? readSettings(config_file)
              .lines.map(parseLine)
              .filter((pair) => pair !== undefined)
          : allParameters(),
      ),
  }),
  get: defineFunction({
    doc: "Return a parameter of the running kernel.",
    example: "net.ipv4.ip_forward",
    args: { name },
    run: (args) => readParameter(args.name) ?? "",
  }),
  assign: defineFunction({
    doc: "Set a parameter until the next boot.",
    example: "net.ipv4.ip_forward 1",
    args: { name, value },
    run(args) {
      writeParameter(args.name, str(args.value));
      return new Map([[args.name, str(args.value)]]);
    },
  }),
  persist: defineFunction({
    doc: "Set a parameter now and at each boot. Returns `Updated` or `Already set`.",
    example: "net.ipv4.ip_forward 1",
    args: settingArgs,
    run: (args, context) =>
      applySteps(stepsFor(args, observe(args, context)), context).length > 0 ? "Updated" : "Already set",
  }),
};

const present = defineState({
  doc: "Keep a kernel parameter set, now and at each boot.",
  args: settingArgs,
  observe,
  plan(args, found) {
    const steps = stepsFor(args, found);
    if (steps.length === 0) return unchanged(`${args.name} is already ${args.value}.`);
    return reportAfter(steps, `${args.name} would be set to ${args.value}.`, () =>
      done(`Set ${args.name} to ${args.value}.`, new Map([[args.name, args.value]])),
    );
  },
});

export default { functions, states: { present } } satisfies Module;
