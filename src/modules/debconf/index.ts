// The answers that Debian packages get to their questions. They reach debconf through stdin, as some are passwords.
import type { Context } from "../../declare/context.ts";
import { defineFunction } from "../../declare/function.ts";
import type { Module } from "../../declare/module.ts";
import { perform } from "../../declare/perform.ts";
import { change, defineState, unchanged } from "../../declare/state.ts";
import type { Step } from "../../declare/steps.ts";
import { publicUrl } from "../../host/http.ts";
import { findProgram } from "../../host/program-path.ts";
import { query } from "../../host/query.ts";
import { readText } from "../../host/text-file.ts";
import { arg } from "../../value/arg.ts";
import { Failure, Missing } from "../../value/failure.ts";
import { str } from "../../value/repr.ts";
import { type Dict, isDict, itemsOf, type Value } from "../../value/value.ts";
import { findSource } from "../file/source.ts";
import { renderSource } from "../file/template.ts";

interface Selection {
  readonly owner: string;
  readonly question: string;
  readonly type: string;
  readonly value: string;
}

/** A line that is not a selection is reported by number alone: it may hold a password. */
function parseSelections(text: string, name: string): Selection[] {
  const lines = text.replace(/\\\r?\n/g, "").split(/\r?\n/);
  return lines.flatMap((line, index) => {
    if (/^\s*(#|$)/.test(line)) return [];
    const [, owner, question = "", type = "", value = ""] = /^\s*(\S+)\s+(\S+)\s+(\S+)(?:\s(.*))?$/.exec(line) ?? [];
    if (!owner) throw new Failure(`${name}:${index + 1}: a selection is a package, a question, a type and a value.`);
    return [{ owner, question, type, value }];
  });
}

function currentSelections(): Selection[] {
  if (!findProgram("debconf-get-selections"))
    throw new Missing("Reading debconf's answers needs the package debconf-utils.");
  const { retcode, stdout, stderr } = query(["debconf-get-selections"]);
  if (retcode !== 0) throw new Failure(`debconf-get-selections exited with ${retcode}: ${stderr}`);
  return Array.from(
    stdout.matchAll(/^([^#\s]\S*)\t(\S+)\t(\S+)\t?(.*)$/gm),
    ([, owner = "", question = "", type = "", value = ""]) => ({ owner, question, type, value }),
  );
}

const isAmong = (current: readonly Selection[], wanted: Selection): boolean =>
  current.some(
    ({ owner, question, value }) =>
      owner === wanted.owner && question === wanted.question && value.trimEnd() === wanted.value.trimEnd(),
  );

function setStep(selections: readonly Selection[]): Step {
  const lines = selections.map(({ owner, question, type, value }) => {
    if (![owner, question, type].every((word) => /^[^\s#]\S*$/.test(word)) || /[\r\n]|\\$/.test(value)) {
      throw new Failure(
        `The answer to ${JSON.stringify(question)} must fit one line, after three words with no spaces.`,
      );
    }
    return `${owner} ${question} ${type} ${value}\n`;
  });
  return { op: "tool", argv: ["debconf-set-selections"], stdin: lines.join("") };
}

const rendering = {
  template: arg.string("The engine to render it with, such as `jinja`.").optional(),
  context: arg.dict("Variables for the template.").optional(),
  defaults: arg.dict("Variables that `context` may override.").optional(),
};
const address = arg.string("The salt://, http(s):// or local address of a file as debconf-set-selections reads it.");
const saltenv = arg.string("The environment of a salt:// address.").default("base");

interface SelectionFile {
  readonly path: string;
  readonly saltenv: string;
  readonly template?: string | undefined;
  readonly context?: Dict | undefined;
  readonly defaults?: Dict | undefined;
}

function selectionsIn(file: SelectionFile, context: Context): Selection[] {
  const shown = publicUrl(file.path);
  const source = findSource(context, [{ url: file.path }], { saltenv: file.saltenv, skipsVerifying: true });
  if (!source) throw new Missing(`${shown} does not exist.`);
  const variables = new Map([...(file.defaults ?? []), ...(file.context ?? [])]);
  const text = file.template
    ? renderSource(context, source, { engine: file.template, variables })
    : readText(source.fetch(), shown);
  return parseSelections(text, shown);
}

function loadFile(file: SelectionFile, context: Context): boolean {
  return perform(context, setStep(selectionsIn(file, context)));
}

const row = ({ question, type, value }: Selection): Value => [question, type, value];

const functions = {
  get_selections: defineFunction({
    doc: "Return each package's questions as lists of name, type and answer.",
    args: { fetchempty: arg.boolean("Include questions that have no answer.").default(true) },
    run({ fetchempty }) {
      const listed = currentSelections().filter(({ value }) => fetchempty || value !== "");
      return new Map(
        Array.from(
          Map.groupBy(listed, ({ owner }) => owner),
          ([owner, own]) => [owner, own.map(row)],
        ),
      );
    },
  }),
  show: defineFunction({
    doc: "Return one package's questions as lists of name, type and answer, or None if it has none.",
    example: "tzdata",
    args: { name: arg.string("The package.") },
    run({ name }) {
      const rows = currentSelections()
        .filter(({ owner }) => owner === name)
        .map(row);
      return rows.length > 0 ? rows : null;
    },
  }),
  set: defineFunction({
    doc: "Answer one question.",
    example: "tzdata tzdata/Areas select Europe",
    args: {
      package: arg.string("The package that asks."),
      question: arg.string("The question's name."),
      type: arg.string("Its type, such as `string`, `boolean`, `select` or `password`."),
      value: arg.string("The answer."),
      extra: arg.rest("More words of the answer."),
    },
    run({ package: owner, question, type, value, extra }, context) {
      const text = [value, ...extra.map(str)].join(" ");
      return perform(
        context,
        setStep([{ owner, question, type, value: type === "boolean" ? text.toLowerCase() : text }]),
      );
    },
  }),
  set_file: defineFunction({
    doc: "Load the answers in a file.",
    example: "salt://postfix/answers",
    args: { path: address, saltenv },
    run: loadFile,
  }),
  set_template: defineFunction({
    doc: "Render a file, and load the answers in it.",
    example: "salt://postfix/answers.jinja jinja",
    args: { path: address, ...rendering, saltenv },
    run: loadFile,
  }),
};

function toAnswers(data: Value): Omit<Selection, "owner">[] | undefined {
  if (!isDict(data)) return undefined;
  const answers = Array.from(data, ([question, answer]) => {
    const [type, value] = isDict(answer) ? [answer.get("type"), answer.get("value")] : [];
    if (typeof type !== "string" || value === undefined) return undefined;
    const text = itemsOf(value)?.map(str).join(", ") ?? str(value ?? "");
    const flag = arg.boolean("").parts.convert(text);
    if (type === "boolean" && flag === undefined) return undefined;
    return { question: str(question), type, value: type === "boolean" ? String(flag) : text };
  });
  return answers.every((answer) => answer !== undefined) ? answers : undefined;
}

const shownAnswers = (selections: readonly Selection[], prefix: string): Dict =>
  new Map(
    selections.map(({ question, type, value }) => [
      question,
      type === "password" ? "(password hidden)" : prefix + value,
    ]),
  );

const ALL_SET = "The answers are already set";
const COMMENTS = { pending: "The answers would be set", done: "The answers were set" };

const set = defineState({
  doc: "Keep a package's questions answered. It needs the package debconf-utils.",
  args: {
    name: arg.string("The package that asks."),
    data: arg.custom(
      "Each question's `type` and `value`.",
      "a mapping of questions, each with a type and a value that fits it",
      toAnswers,
    ),
  },
  observe: currentSelections,
  plan({ name, data }, current) {
    const unmet = data.map((answer) => ({ owner: name, ...answer })).filter((wanted) => !isAmong(current, wanted));
    if (unmet.length === 0) return unchanged(ALL_SET);
    return {
      ...change([setStep(unmet)], shownAnswers(unmet, ""), COMMENTS),
      predicted: { result: null, comment: COMMENTS.pending, changes: shownAnswers(unmet, "New value: ") },
    };
  },
});

const set_file = defineState({
  doc: "Keep the answers in a file loaded. It needs the package debconf-utils.",
  args: { name: arg.string("Only a label."), source: address, ...rendering },
  observe: (args, context) => ({
    wanted: selectionsIn({ ...args, path: args.source, saltenv: context.saltenv }, context),
    current: currentSelections(),
  }),
  plan(_, { wanted, current }) {
    // A `seen` line sets a flag, which cannot be read back.
    const unmet = wanted.filter((selection) => selection.type !== "seen" && !isAmong(current, selection));
    return unmet.length === 0 ? unchanged(ALL_SET) : change([setStep(wanted)], shownAnswers(unmet, ""), COMMENTS);
  },
});

export default { functions, states: { set, set_file } } satisfies Module;
