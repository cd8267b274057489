// What a user asks pip for: a name with version specifiers, a wheel, or an address.

import { basename } from "node:path";
import { redactCredentials } from "../../formats/url-credentials.ts";
import { addressOperand } from "../../host/query.ts";
import { Failure } from "../../value/failure.ts";
import { meets } from "./version.ts";

export interface Requirement {
  readonly text: string;
  /** Undefined if only pip can tell, by building it. */
  readonly name: string | undefined;
  readonly specifiers: readonly string[];
  /** It comes from an address or a path, not from an index. */
  readonly isDirect: boolean;
}

const NAMED = /^([a-z\d](?:[\w.-]*[a-z\d])?)\s*(?:\[[\w\s,.-]*\])?\s*(?:@\s*(\S.*)|\(?([^;()]*)\)?\s*(?:;.*)?)$/i;
const SPECIFIER = /^(===|[=!~]=|[<>]=?)\s*[\w.*+!-]+$/;
const ARCHIVE = /\.(whl|zip|tgz|tar(\.\w+)?)$/;

/** Case, and the choice among `-`, `_` and `.`, do not tell packages apart (PEP 503). */
export const normalName = (name: string): string => name.toLowerCase().replace(/[-_.]+/g, "-");

/** Undefined for text that is no requirement. */
export function readRequirement(text: string): Requirement | undefined {
  const [, name, address, versions = ""] = NAMED.exec(text) ?? [];
  if (address?.includes("://")) return { text, name, specifiers: [], isDirect: true };
  if (/^[^;]*\/|^\./.test(text) || ARCHIVE.test(text)) {
    const [, wheel, version] = /^([\w.]+)-([^-]+)-.*\.whl$/.exec(basename(text)) ?? [];
    const egg = /[#&]egg=([\w.-]+)/.exec(text)?.[1];
    return { text, name: wheel ?? egg, specifiers: version ? [`==${version}`] : [], isDirect: true };
  }
  const specifiers = versions
    .split(",")
    .map((part) => part.trim())
    .filter(Boolean);
  const isSound = name !== undefined && address === undefined && specifiers.every((part) => SPECIFIER.test(part));
  return isSound ? { text, name, specifiers, isDirect: false } : undefined;
}

export function parseRequirement(text: string): Requirement {
  const requirement = readRequirement(text);
  if (requirement) return requirement;
  const shown = JSON.stringify(redactCredentials(text));
  throw new Failure(`${shown} is not a Python requirement. Write it as name, name==1.2 or name>=1,<2.`);
}

export const allows = ({ specifiers }: Requirement, version: string): boolean =>
  specifiers.every((specifier) => meets(version, specifier));

/** Splits `a>=1,<2,b[x,y]` between packages. Salt's way to protect a comma, `a>=1;<2`, works too. */
export const splitPackages = (text: string): string[] =>
  text
    .replace(/;(?=\s*[<>=!~])/g, ",")
    .split(/,(?!\s*[<>=!~]|[^[]*\])/)
    .map((part) => part.trim())
    .filter(Boolean);

export const packageOperand = (text: string): string =>
  addressOperand("a package", text, "Put that line in a requirements file, or the login in ~/.netrc.");
