// The states that keep mail aliases.
import type { Module } from "../../declare/module.ts";
import { defineState, type Plan, type StateContext } from "../../declare/state.ts";
import { dict } from "../../value/value.ts";
import { aliasName, aliasTarget, openAliases, rebuildSteps, withTarget } from "../aliases/table.ts";
import { planEdit } from "../file/edit/save.ts";

const observe = (_: unknown, context: StateContext) => ({ file: openAliases(context), afterwards: rebuildSteps() });

const plan = (
  { name, target }: { name: string; target?: string },
  { file, afterwards }: ReturnType<typeof observe>,
): Plan =>
  planEdit(file, withTarget(file.text, name, target), {
    afterwards,
    changes: () => dict({ alias: name }),
    predicted: dict(),
    pendingDetail: target === undefined ? `remove ${name}` : `${name} to ${target}`,
  });

const present = defineState({
  doc: "Keep a mail alias in the file that the setting `aliases.file` names. A change runs newaliases if the host has it.",
  args: { name: aliasName, target: aliasTarget },
  observe,
  plan,
});

const absent = defineState({
  doc: "Remove a mail alias. A change runs newaliases if the host has it.",
  args: { name: aliasName },
  observe,
  plan,
});

export default { states: { absent, present } } satisfies Module;
