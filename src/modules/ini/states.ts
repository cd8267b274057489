// The states that keep the options and sections of an INI file. Only a file that has to change is laid out afresh.
import { defineState, type Plan } from "../../declare/state.ts";
import { arg } from "../../value/arg.ts";
import { str } from "../../value/repr.ts";
import { type Dict, dict, isDict, isTruthy, itemsOf, type Value } from "../../value/value.ts";
import { name } from "../file/edit/arguments.ts";
import type { Editable } from "../file/edit/editable.ts";
import { inCorrectState, planEdit } from "../file/edit/save.ts";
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

const observe = (args: Format & { readonly name: string }) => openIni(args.name, args);

/** As in Salt, a dry run reports no changes, so its comment names what they concern. */
function planIni(
  file: Editable,
  args: Format & { readonly no_spaces?: boolean },
  edit: (document: IniDocument) => Dict,
): Plan {
  const document = documentOf(file, args);
  const changes = edit(document);
  if (changes.size === 0) return inCorrectState(file);
  const pendingDetail = [...changes.keys()].map(str).join(", ");
  return planEdit(file, document.text(!args.no_spaces), { changes: () => changes, predicted: dict(), pendingDetail });
}

/** Trees write a list of names, or a mapping whose values do not matter. */
const namesIn = (value: Value): string[] => (isDict(value) ? [...value.keys()] : (itemsOf(value) ?? [value])).map(str);

const sectionNames = arg
  .custom("The names of the sections.", "a list", (value) => (value === null ? undefined : namesIn(value)))
  .default([]);

export const options_present = defineState({
  doc: "Keep options in an INI file, which is created if it is missing.",
  args: {
    name,
    sections: wantedOptions,
    ...formatArgs,
    strict: arg.boolean("Remove all other options from these sections, and from above the first.").default(false),
    no_spaces,
  },
  observe,
  plan: (args, file) => planIni(file, args, (document) => setOptions(document, args.sections, args.strict)),
});

function removeOptions(document: IniDocument, unwanted: Dict): Dict {
  const changes: Dict = new Map();
  for (const [given, keys] of unwanted) {
    const section = document.section(isTruthy(given) ? str(given) : undefined);
    if (section) {
      const removed = namesIn(keys).map((key) => [key, section.remove(key)] as const);
      const values: Dict = new Map(removed.flatMap(([key, value]) => (value === undefined ? [] : [[key, value]])));
      if (values.size > 0) changes.set(given, values);
    } else if (!itemsOf(keys) && !isDict(keys)) {
      const value = document.top.remove(str(given));
      if (value !== undefined) changes.set(given, value);
    }
  }
  return changes;
}

export const options_absent = defineState({
  doc: "Remove options from an INI file.",
  args: {
    name,
    sections: arg
      .dict("A mapping of sections to lists of keys. A name with no list is an option above the first section.")
      .optional(),
    ...formatArgs,
  },
  observe,
  plan: (args, file) => planIni(file, args, (document) => removeOptions(document, args.sections ?? dict())),
});

export const sections_present = defineState({
  doc: "Keep sections in an INI file, which is created if it is missing.",
  args: { name, sections: sectionNames, ...formatArgs },
  observe,
  plan: (args, file) =>
    planIni(file, args, (document) => setOptions(document, new Map(args.sections.map((section) => [section, dict()])))),
});

export const sections_absent = defineState({
  doc: "Remove sections from an INI file, with all that is in them.",
  args: { name, sections: sectionNames, ...formatArgs },
  observe,
  plan: (args, file) =>
    planIni(file, args, (document) => {
      const present = new Set(args.sections.filter((section) => document.sections.has(section)));
      return new Map(present.values().map((section) => [section, removeSection(document, section) ?? null]));
    }),
});
