// Functions that read and change an INI file. A missing file reads as an empty one.
import type { Context } from "../../declare/context.ts";
import { defineFunction } from "../../declare/function.ts";
import { arg } from "../../value/arg.ts";
import type { Value } from "../../value/value.ts";
import { path as file_name } from "../file/edit/arguments.ts";
import { save } from "../file/edit/save.ts";
import type { IniDocument } from "./document.ts";
import {
  documentOf,
  type Format,
  formatArgs,
  no_spaces,
  openIni,
  removeSection,
  setOptions,
  wantedOptions,
} from "./edits.ts";

type Target = Format & { readonly file_name: string; readonly no_spaces?: boolean };

const section = arg.string("The section.");
const optionArgs = {
  file_name,
  section: arg.string("The section, or None for an option above the first.").optional(),
  option: arg.string("The key."),
  ...formatArgs,
};

const read = (args: Target): IniDocument => documentOf(openIni(args.file_name, args), args);

/** Saves the file only if `change` made a difference. */
function edit(args: Target, context: Context, change: (document: IniDocument) => Value | undefined): Value {
  const file = openIni(args.file_name, args);
  const document = documentOf(file, args);
  const before = document.text(!args.no_spaces);
  const result = change(document);
  const after = document.text(!args.no_spaces);
  if (after !== before) save(file, after, context);
  return result ?? null;
}

export const get_ini = defineFunction({
  doc: "Return the options above the first section, and each section as a mapping.",
  example: "/etc/php.ini",
  args: { file_name, ...formatArgs },
  run(args) {
    const { top, sections } = read(args);
    return new Map<Value, Value>([
      ...top.options(),
      ...Array.from(sections, ([name, one]) => [name, one.options()] as const),
    ]);
  },
});

export const get_section = defineFunction({
  doc: "Return the options of a section.",
  example: "/etc/php.ini Session",
  args: { file_name, section, ...formatArgs },
  run: (args) => read(args).section(args.section)?.options() ?? new Map(),
});

export const get_option = defineFunction({
  doc: "Return the value of an option, or None.",
  example: "/etc/php.ini PHP memory_limit",
  args: optionArgs,
  run: (args) => read(args).section(args.section)?.options().get(args.option) ?? null,
});

export const set_option = defineFunction({
  doc: "Set options, and return what changed.",
  example: "/etc/php.ini '{PHP: {memory_limit: 256M}}'",
  args: { file_name, sections: wantedOptions, ...formatArgs, no_spaces },
  run: (args, context) => edit(args, context, (document) => setOptions(document, args.sections)),
});

export const remove_option = defineFunction({
  doc: "Remove an option, and return the value that it had, or None.",
  example: "/etc/php.ini PHP memory_limit",
  args: optionArgs,
  run: (args, context) => edit(args, context, (document) => document.section(args.section)?.remove(args.option)),
});

export const remove_section = defineFunction({
  doc: "Remove a section, and return the options that it had, or None.",
  example: "/etc/php.ini Session",
  args: { file_name, section, ...formatArgs },
  run: (args, context) => edit(args, context, (document) => removeSection(document, args.section)),
});
