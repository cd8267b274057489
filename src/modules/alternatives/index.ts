// The system's choices among programs that do the same job.
import { readlinkSync } from "node:fs";
import { defineFunction } from "../../declare/function.ts";
import type { Module } from "../../declare/module.ts";
import { change, defineState, unchanged } from "../../declare/state.ts";
import type { Step } from "../../declare/steps.ts";
import { statOf } from "../../host/entry.ts";
import { findProgram } from "../../host/program-path.ts";
import { operand, query, runTool } from "../../host/query.ts";
import { systemText, unlessRefused } from "../../host/system-file.ts";
import { arg } from "../../value/arg.ts";
import { Missing } from "../../value/failure.ts";
import { dict } from "../../value/value.ts";

const name = arg.custom(
  "The alternative's name, such as `editor`.",
  "one word with no slash or leading dash",
  (value) => (typeof value === "string" && /^[^\s/.-][^\s/]*$/.test(value) ? value : undefined),
);
const path = arg.absolutePath("One of the programs to choose from.");
const candidate = {
  name,
  link: arg.absolutePath("The link that users run, such as /usr/bin/editor."),
  path,
  priority: arg.integer("In automatic mode, the highest wins."),
};

const program = (): string =>
  !findProgram("update-alternatives") && findProgram("alternatives") ? "alternatives" : "update-alternatives";

const command = (action: string, ...words: string[]): string[] => [
  program(),
  `--${action}`,
  ...words.map((word) => operand("a path", word)),
];

const installCommand = (args: { name: string; link: string; path: string; priority: number }): string[] => [
  ...command("install", args.link, args.name, args.path),
  String(args.priority),
];

const currentOf = (group: string): string | undefined =>
  unlessRefused(() => readlinkSync(`/etc/alternatives/${group}`));

/** Debian's tool and Red Hat's both start a group's record with its mode and its link. */
function recordOf(group: string): { mode: string | undefined; link: string | undefined } {
  const folders = ["/var/lib/dpkg/alternatives", "/var/lib/alternatives", "/var/lib/rpm/alternatives"];
  const [mode, link] =
    folders
      .map((folder) => systemText(`${folder}/${group}`))
      .find(Boolean)
      ?.split("\n") ?? [];
  return { mode, link };
}

function observe({ name: group }: { name: string }) {
  const rows = query(command("display", group)).stdout.matchAll(/^(\/.*?) - (?:family \S+ )?priority (-?\d+)/gm);
  const priorities = new Map(Array.from(rows, ([, choice = "", priority]) => [choice, Number(priority)]));
  return { ...recordOf(group), current: currentOf(group), priorities };
}

const bestOf = (priorities: Iterable<[string, number]>): string | undefined =>
  [...priorities].sort((a, b) => b[1] - a[1])[0]?.[0];

const tool = (argv: string[]): Step[] => [{ op: "tool", argv }];

const functions = {
  display: defineFunction({
    doc: "Return what the system's tool says about an alternative.",
    example: "editor",
    args: { name },
    run(args) {
      const { stdout, stderr } = query(command("display", args.name));
      return stdout || stderr;
    },
  }),
  show_current: defineFunction({
    doc: "Return the path that an alternative points to, or False if there is no such alternative.",
    example: "editor",
    args: { name },
    run: (args) => currentOf(args.name) ?? false,
  }),
  show_link: defineFunction({
    doc: "Return the link that users run, or False if there is no such alternative.",
    example: "editor",
    args: { name },
    run: (args) => recordOf(args.name).link ?? false,
  }),
  check_exists: defineFunction({
    doc: "Return whether a path is one of an alternative's choices.",
    example: "editor /usr/bin/vim",
    args: { name, path },
    run: (args) => observe(args).priorities.has(args.path),
  }),
  check_installed: defineFunction({
    doc: "Return whether an alternative points to a path.",
    example: "editor /usr/bin/vim",
    args: { name, path },
    run: (args) => currentOf(args.name) === args.path,
  }),
  install: defineFunction({
    doc: "Add a choice to an alternative.",
    example: "editor /usr/bin/editor /usr/bin/vim 50",
    args: candidate,
    run: (args) => runTool(installCommand(args)).stdout,
  }),
  remove: defineFunction({
    doc: "Take a choice out of an alternative.",
    example: "editor /usr/bin/vim",
    args: { name, path },
    run: (args) => runTool(command("remove", args.name, args.path)).stdout,
  }),
  set: defineFunction({
    doc: "Point an alternative to one of its choices.",
    example: "editor /usr/bin/vim",
    args: { name, path },
    run: (args) => runTool(command("set", args.name, args.path)).stdout,
  }),
  auto: defineFunction({
    doc: "Let the highest priority decide where an alternative points.",
    example: "editor",
    args: { name },
    run: (args) => runTool(command("auto", args.name)).stdout,
  }),
};

const install = defineState({
  doc: "Keep a program among an alternative's choices, with a priority.",
  args: candidate,
  observe(args) {
    if (!statOf(args.path, true)) throw new Missing(`${args.path} does not exist.`);
    return { ...observe(args), argv: installCommand(args) };
  },
  plan(args, { priorities, argv }) {
    if (priorities.get(args.path) === args.priority) return unchanged(`${args.path} is a choice for ${args.name}`);
    const outcome = `a choice for ${args.name}, with priority ${args.priority}`;
    return change(tool(argv), dict(args), {
      pending: `${args.path} would be ${outcome}`,
      done: `${args.path} is now ${outcome}`,
    });
  },
});

const remove = defineState({
  doc: "Keep a program out of an alternative's choices.",
  args: { name, path },
  observe: (args) => ({ ...observe(args), argv: command("remove", args.name, args.path) }),
  plan(args, { priorities, current, argv }) {
    if (!priorities.has(args.path)) return unchanged(`${args.path} is not a choice for ${args.name}`);
    const next = current === args.path ? bestOf([...priorities].filter(([choice]) => choice !== args.path)) : current;
    return change(tool(argv), dict({ path: next ?? "" }), {
      pending: `${args.path} would be taken out of ${args.name}`,
      done: `${args.path} was taken out of ${args.name}`,
    });
  },
});

const set = defineState({
  doc: "Keep an alternative pointing to one of its choices.",
  args: { name, path },
  observe(args) {
    const { current, priorities } = observe(args);
    if (current !== args.path && !priorities.has(args.path)) {
      throw new Missing(`${args.path} is not a choice for ${args.name}. Add it with alternatives.install.`);
    }
    return { current, argv: command("set", args.name, args.path) };
  },
  plan(args, { current, argv }) {
    if (current === args.path) return unchanged(`${args.name} points to ${args.path}`);
    return change(tool(argv), dict({ path: args.path }), {
      pending: `${args.name} would point to ${args.path}`,
      done: `${args.name} now points to ${args.path}`,
    });
  },
});

const auto = defineState({
  doc: "Keep an alternative pointing to the choice with the highest priority.",
  args: { name },
  observe(args) {
    const { mode } = recordOf(args.name);
    if (!mode) throw new Missing(`There is no alternative named ${args.name}.`);
    return { mode, argv: command("auto", args.name) };
  },
  plan(args, { mode, argv }) {
    if (mode === "auto") return unchanged(`${args.name} is in automatic mode`);
    return {
      kind: "change",
      steps: tool(argv),
      predicted: { result: null, comment: `${args.name} would be put in automatic mode`, changes: new Map() },
      applied: ([step]) => ({
        result: true,
        comment: `${args.name} is now in automatic mode`,
        changes: dict({ result: step?.answer?.stdout ?? "" }),
      }),
    };
  },
});

export default { functions, states: { auto, install, remove, set } } satisfies Module;
