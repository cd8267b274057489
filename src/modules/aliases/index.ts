// Functions that read and change mail aliases.
import type { Context } from "../../declare/context.ts";
import { defineFunction } from "../../declare/function.ts";
import type { Module } from "../../declare/module.ts";
import { save } from "../file/edit/save.ts";
import {
  aliasName as alias,
  openAliases,
  rebuildSteps,
  aliasTarget as target,
  targetsOf,
  withTarget,
} from "./table.ts";

const targets = (context: Context) => targetsOf(openAliases(context).text);

function set(context: Context, name: string, to: string | undefined): true {
  const file = openAliases(context);
  const text = withTarget(file.text, name, to);
  if (text !== file.text) save(file, text, context, { afterwards: rebuildSteps() });
  return true;
}

const list_aliases = defineFunction({
  doc: "Map each mail alias to its target.",
  outputter: "yaml",
  args: {},
  run: (_, context) => targets(context),
});

const get_target = defineFunction({
  doc: "Return the target of a mail alias, or empty text.",
  example: "root",
  outputter: "txt",
  args: { alias },
  run: (args, context) => targets(context).get(args.alias) ?? "",
});

const has_target = defineFunction({
  doc: "Return whether a mail alias has exactly this target.",
  example: "root ops@example.com",
  outputter: "txt",
  args: { alias, target },
  run: (args, context) => targets(context).get(args.alias) === args.target,
});

const set_target = defineFunction({
  doc: "Set a mail alias, and run newaliases if the host has it.",
  example: "root ops@example.com",
  outputter: "txt",
  args: { alias, target },
  run: (args, context) => set(context, args.alias, args.target),
});

const rm_alias = defineFunction({
  doc: "Remove a mail alias, and run newaliases if the host has it.",
  example: "root",
  outputter: "txt",
  args: { alias },
  run: (args, context) => set(context, args.alias, undefined),
});

export default { functions: { get_target, has_target, list_aliases, rm_alias, set_target } } satisfies Module;
