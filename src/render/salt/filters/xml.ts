// The `xml` filter. In a mapping, scalars become attributes, and lists and mappings become child elements.
import { Failure } from "../../../value/failure.ts";
import { str } from "../../../value/repr.ts";
import { isDict, itemsOf, type Value } from "../../../value/value.ts";
import { checkPrintable, define, Markup } from "../../jinja/index.ts";

export const xml = define("value: dict", (value) => {
  checkPrintable(value);
  const [root, ...others] = value;
  if (!root || others.length > 0 || itemsOf(root[1])) {
    throw new Failure("XML has one root element: give a mapping with one key, whose value is not a list.");
  }
  return new Markup(`<?xml version="1.0" ?>\n${elements(root[0], root[1], "")}`);
});

function elements(key: Value, content: Value, indent: string): string {
  const repeated = itemsOf(content);
  if (repeated) return repeated.map((item) => elements(key, item, indent)).join("");
  const name = xmlName(key);
  let attributes = "";
  let children = "";
  for (const [childKey, child] of isDict(content) ? content : []) {
    if (isDict(child) || Array.isArray(child)) children += elements(childKey, child, `${indent} `);
    else attributes += ` ${xmlName(childKey)}="${escaped(child)}"`;
  }
  const inner = isDict(content) ? children && `\n${children}${indent}` : escaped(content ?? "");
  return `${indent}<${name}${attributes}${inner === "" ? "/>" : `>${inner}</${name}>`}\n`;
}

function xmlName(key: Value): string {
  if (typeof key === "string" && /^[\p{L}_][\p{L}\p{N}_.:-]*$/u.test(key)) return key;
  throw new Failure(`'${str(key)}' cannot be a name in XML.`);
}

const ENTITIES: Readonly<Record<string, string>> = { "&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;" };

const escaped = (value: Value): string => str(value).replace(/[&<>"]/g, (mark) => ENTITIES[mark] ?? mark);
