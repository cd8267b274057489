// Runners for trying things out.
import { arg } from "../value/arg.ts";
import { dict, Tuple } from "../value/value.ts";
import { defineDirectRunner, defineRunner } from "./declare.ts";

export { values as get_opts } from "./wheel/config.ts";

const showArguments = (doc: string, isShown: (name: string) => boolean) =>
  defineDirectRunner({
    doc,
    example: "1 two three=3",
    args: { args: arg.rest("Any values."), kwargs: arg.extra("Any keywords.") },
    run: async ({ args, kwargs }) =>
      dict({ args: new Tuple([...args]), kwargs: new Map([...kwargs].filter(([name]) => isShown(String(name)))) }),
  });

const cleanArguments = showArguments(
  "Return the arguments, without keywords that start with two underscores.",
  (name) => !name.startsWith("__"),
);

export { cleanArguments as arg };

export const raw_arg = showArguments("Return all the arguments.", () => true);

const PLACEHOLDERS = new Map([
  ["us", "foo bar baz qux quux quuz corge grault garply waldo fred plugh xyzzy thud"],
  ["uk", "wibble wobble wubble flob"],
]);

export const metasyntactic = defineDirectRunner({
  doc: "Return the customary placeholder names of a place, or None.",
  args: { locality: arg.string("`us` or `uk`.").default("us") },
  run: async ({ locality }) => PLACEHOLDERS.get(locality)?.split(" ") ?? null,
});

export const stdout_print = defineDirectRunner({
  doc: "Print `foo`, and return `bar`.",
  args: {},
  async run(_, { printLine }) {
    printLine("foo");
    return "bar";
  },
});

export const sleep = defineRunner({
  doc: "Sleep, and return True.",
  example: "20",
  args: { s_time: arg.number("Seconds.").default(10) },
  run: ({ s_time }) => Bun.sleep(s_time * 1000).then(() => true),
});

export const stream = defineRunner({
  doc: "Report progress ten times a second for ten seconds, and return True.",
  args: {},
  async run(_, { notice }) {
    for (let percent = 1; percent < 100; percent++, await Bun.sleep(100)) notice(`Runner is ${percent}% done`);
    return true;
  },
});
