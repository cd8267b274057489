// Arguments that file states share with each other, and with scripts.
import { REGEX_FLAGS } from "../../formats/regex/flags.ts";
import { expandHome } from "../../host/accounts.ts";
import { type ArgValues, arg } from "../../value/arg.ts";
import { str } from "../../value/repr.ts";
import { type Dict, isInt, itemsOf, type Value } from "../../value/value.ts";

/** YAML reads 0644 as the number 644, so a number's digits count as octal too. */
export function toOctal(value: Value): number | undefined {
  const digits =
    typeof value === "string" || isInt(value) ? /^(?:0o|0*)([0-7]{1,4})$/.exec(String(value))?.[1] : undefined;
  return digits === undefined ? undefined : Number.parseInt(digits, 8);
}

export const octal = (doc: string) => arg.custom(doc, "up to four octal digits, such as 0644", toOctal);

/** Trees write False for "none", which here becomes the empty text. */
export function textOrOff(doc: string) {
  const { convert } = arg.string(doc).parts;
  return arg.custom(doc, "text", (value) => (value === false ? "" : convert(value))).optional();
}

export const modeText = (mode: number): string => mode.toString(8).padStart(4, "0");

/** A leading `~` is a home folder. */
export const anyPath = (doc: string) =>
  arg.custom(doc, "a path", (value) =>
    typeof value === "string" || isInt(value) ? expandHome(String(value)) : undefined,
  );

/** A leading `~` is a home folder. A final slash is dropped, since it would lead through a link. */
export const managedPath = (doc: string) =>
  arg.custom(doc, "an absolute path", (value) => {
    const path = typeof value === "string" && !value.includes("\0") ? expandHome(value) : "";
    return path.startsWith("/") ? path.replace(/(?<=.)\/+$/, "") : undefined;
  });

export const templateArgs = {
  context: arg.dict("Variables for the template.").optional(),
  defaults: arg.dict("Variables for the template, which `context` overrides.").optional(),
};

export const templateVariables = ({ defaults, context }: ArgValues<typeof templateArgs>): Dict =>
  new Map([...(defaults ?? []), ...(context ?? [])]);

export const makedirs = arg.boolean("Create missing parent folders.").default(false);

export function patterns(doc: string) {
  const { convert } = arg.strings(doc).parts;
  const full = `${doc} Each is a glob, or a regular expression after \`E@\`.`;
  return arg.custom(full, "a pattern or a list of them", (value) => (value ? convert(value) : [])).default([]);
}

export const anyCaseOf = <const Choice extends string>(doc: string, choices: readonly Choice[]) =>
  arg.custom(doc, `one of ${choices.join(", ")}`, (value) =>
    choices.find((choice) => typeof value === "string" && choice === value.toLowerCase()),
  );

function toRegexFlags(value: Value): number | undefined {
  const byName = new Map<string, number>(Object.entries(REGEX_FLAGS));
  const flags = (itemsOf(value) ?? [value]).map((flag) =>
    typeof flag === "number" ? flag : byName.get(str(flag).toUpperCase()),
  );
  return flags.every((flag) => flag !== undefined) ? flags.reduce((all, flag) => all | flag, 0) : undefined;
}

export const regexFlags = arg
  .custom("The flags of the regular expression.", "a number or a list of names such as IGNORECASE", toRegexFlags)
  .default("MULTILINE");
