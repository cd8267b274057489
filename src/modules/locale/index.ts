// The host's locales, and which of them is its default.
import type { Context } from "../../declare/context.ts";
import { defineFunction } from "../../declare/function.ts";
import type { Module } from "../../declare/module.ts";
import { perform } from "../../declare/perform.ts";
import { done, reportAfter } from "../../declare/report-after.ts";
import { readSettings, rewriteSteps, type SettingsFile, withLine } from "../../declare/settings-file.ts";
import { defineState, unchanged } from "../../declare/state.ts";
import type { Step } from "../../declare/steps.ts";
import { entryBehind } from "../../host/entry.ts";
import { runTool } from "../../host/query.ts";
import { systemRows } from "../../host/system-file.ts";
import { arg } from "../../value/arg.ts";
import { Failure, Missing } from "../../value/failure.ts";
import { dict } from "../../value/value.ts";

const SUPPORTED = "/usr/share/i18n/SUPPORTED";
const LOCALE = /^(\w+)(?:\.([\w-]+))?(@\w+)?(?: ([\w-]+))?$/;

const locale = arg.custom("The locale, such as `en_US.UTF-8`.", "the name of a locale", (value) =>
  typeof value === "string" && LOCALE.test(value) ? value : undefined,
);

function partsOf(name: string) {
  const [, language = "", codeset = "", modifier = "", charmap = ""] = LOCALE.exec(name) ?? [];
  return { language, codeset, modifier, charmap };
}

/** The C library spells `UTF-8` as `utf8`. */
function isSame(one: string, other: string): boolean {
  const normal = (name: string) => name.replace(/ .*/, "").replaceAll("-", "").toLowerCase();
  return normal(one) === normal(other);
}

const available = (): string[] => runTool(["locale", "-a"]).stdout.split("\n");
const isAvailable = (name: string): boolean => available().some((other) => isSame(name, other));

const readDefaults = ({ grains }: Context): SettingsFile =>
  readSettings(grains.get("os_family") === "Debian" ? "/etc/default/locale" : "/etc/locale.conf");

const setsLanguage = (line: string): boolean => /^\s*LANG=/.test(line);

const languageIn = ({ lines }: SettingsFile): string =>
  /=["']?([^"'\s]*)/.exec(lines.findLast(setsLanguage) ?? "")?.[1] ?? "";

function defaultSteps(name: string, file: SettingsFile): Step[] {
  if (partsOf(name).charmap)
    throw new Failure(`A default locale is one word. Leave out what follows the space in '${name}'.`);
  return rewriteSteps(file, withLine(file.lines, `LANG="${name}"`, setsLanguage));
}

/** Where there is a list of locales to generate, one that is not on it would be lost at the next upgrade. */
function generationSteps(name: string): Step[] {
  const list = readSettings("/etc/locale.gen");
  if (!list.exists) return [compileStep(name)];
  const line = systemRows(SUPPORTED)
    .find(([supported = ""]) => isSame(name, supported))
    ?.join(" ");
  if (!line) throw new Failure(`There is no locale ${name}. ${SUPPORTED} lists those that can be generated.`);
  const lines = withLine(list.lines, line, (old) => old.replace(/^\s*#/, "").trim() === line);
  return [...rewriteSteps(list, lines), { op: "tool", argv: ["locale-gen", "--keep-existing"] }];
}

function compileStep(name: string): Step {
  const { language, codeset, modifier, charmap } = partsOf(name);
  const source = language + modifier;
  if (!entryBehind(`/usr/share/i18n/locales/${source}`)) {
    throw new Missing(`The host has no definition of ${source}. It is in the package locales or glibc-locale-source.`);
  }
  const characters = (charmap || codeset).toUpperCase().replace(/^UTF8$/, "UTF-8");
  const options = [`--inputfile=${source}`, ...(characters ? [`--charmap=${characters}`] : [])];
  return { op: "tool", argv: ["localedef", ...options, "--", name.replace(/ .*/, "")] };
}

const functions = {
  list_avail: defineFunction({ doc: "Return the locales that the host has.", args: {}, run: available }),
  avail: defineFunction({
    doc: "Return whether the host has a locale.",
    example: "en_US.UTF-8",
    args: { locale },
    run: (args) => isAvailable(args.locale),
  }),
  get_locale: defineFunction({
    doc: "Return the default locale.",
    args: {},
    run: (_, context) => languageIn(readDefaults(context)),
  }),
  set_locale: defineFunction({
    doc: "Set the default locale, for the sessions that start from now on.",
    example: "en_US.UTF-8",
    args: { locale },
    run: (args, context) => perform(context, ...defaultSteps(args.locale, readDefaults(context))),
  }),
  gen_locale: defineFunction({
    doc: "Generate a locale.",
    example: "en_US.UTF-8",
    args: { locale, verbose: arg.unsupported("A failure quotes the generator's output.") },
    run: (args, context) => perform(context, ...generationSteps(args.locale)),
  }),
};

const system = defineState({
  doc: "Keep a locale the default. `locale.present` generates it.",
  args: { name: locale },
  observe: (_, context) => readDefaults(context),
  plan({ name }, file) {
    if (languageIn(file) === name) return unchanged(`The default locale is already ${name}.`);
    return reportAfter(defaultSteps(name, file), `The default locale would be set to ${name}.`, () =>
      done(`Set the default locale to ${name}.`, dict({ locale: name })),
    );
  },
});

const present = defineState({
  doc: "Keep a locale generated.",
  args: { name: locale },
  observe: ({ name }) => (isAvailable(name) ? undefined : generationSteps(name)),
  plan({ name }, steps) {
    if (!steps) return unchanged(`The host already has the locale ${name}.`);
    return reportAfter(steps, `The locale ${name} would be generated.`, () =>
      done(`Generated the locale ${name}.`, dict({ locale: name })),
    );
  },
});

export default { functions, states: { system, present } } satisfies Module;
