// Arguments that file states share with each other, and with scripts.
import { expandHome } from "../../host/accounts.ts";
import { type ArgValues, arg } from "../../value/arg.ts";
import { type Dict, isInt, type Value } from "../../value/value.ts";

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
