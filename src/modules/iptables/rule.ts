// A rule as iptables' words, from Salt's keyword arguments. Any option of iptables is a keyword, without its dashes.
import { Failure } from "../../value/failure.ts";
import { str } from "../../value/repr.ts";
import { type Dict, itemsOf, type Value } from "../../value/value.ts";

const NEGATION = /^(?:!\s*|not\s+)/;
const SHORT_OPTIONS: Readonly<Record<string, string>> = {
  if: "-i",
  of: "-o",
  protocol: "-p",
  connstate: "--state",
  name_: "--name",
};
const TAKES_SEVERAL_WORDS = new Set(["tcp-flags", "match-set", "set", "add-set", "del-set", "chunk-types"]);
/** iptables' commands, and the one option that runs a program. */
const NOT_IN_A_RULE = /^(?:[A-Z]|modprobe|append|insert|delete|replace|flush|zero|policy|(?:new|delete|rename)-chain)$/;

function option(key: string, value: Value): string[] {
  if (!/^[a-z\d][\w-]*$/i.test(key) || NOT_IN_A_RULE.test(key)) throw new Failure(`'${key}' is no option of a rule.`);
  const flag = Object.hasOwn(SHORT_OPTIONS, key)
    ? (SHORT_OPTIONS[key] ?? key)
    : `${key.length === 1 ? "-" : "--"}${key}`;
  const texts = value === null || value === true ? [] : (itemsOf(value) ?? [value]).map(str);
  const isText = key === "comment" || key.endsWith("-prefix");
  const negation = !isText && texts.some((text) => NEGATION.test(text)) ? ["!"] : [];
  const text = texts.map((each) => (isText ? each : each.replace(NEGATION, ""))).join(",");
  if (!TAKES_SEVERAL_WORDS.has(key)) return [...negation, flag, ...(text === "" ? [] : [text])];
  const words = text.split(/\s+/).filter((word) => word !== "");
  if (words.some((word) => word.startsWith("-"))) throw new Failure(`The value of '${key}' holds an option.`);
  return [...negation, flag, ...words];
}

/** iptables finds a rule again only if its modules come in the same order, so this keeps the order that Salt gave them. */
export function ruleWords(keywords: Dict): string[] {
  const left = new Map(Array.from(keywords, ([key, value]) => [str(key), value]));
  const take = (key: string) => {
    const value = left.get(key);
    left.delete(key);
    return value;
  };
  const words: string[] = [];
  const modules = new Set<string>();
  const load = (module: string) => {
    if (!modules.has(module)) words.push("-m", module);
    modules.add(module);
  };
  const add = (key: string, module?: string, value = take(key)) => {
    if (value === undefined) return;
    if (module) load(module);
    words.push(...option(key, value));
  };
  const listed = (value: Value | undefined) => (value === undefined ? [] : (itemsOf(value) ?? [value]).map(str));

  const matches = listed(take("match")).flatMap((names) => names.split(",").map((name) => name.trim()));
  add("if");
  add("of");
  // The policy module has a --proto of its own.
  add("protocol", undefined, (matches.includes("policy") ? undefined : take("proto")) ?? take("protocol"));
  for (const module of matches) load(module);
  for (const set of listed(take("match-set"))) words.push("-m", "set", ...option("match-set", set));
  add("connstate", "state");
  add("dport");
  add("sport");
  add("dports", "multiport");
  add("sports", "multiport");
  add("comment", "comment");
  // With no value, it is the recent module's --set.
  if (left.get("set")) add("match-set", undefined, take("set"));
  add("j", undefined, take("target") ?? take("jump") ?? take("j"));
  // A module's options may follow the target, and the target's own must.
  for (const key of [...left.keys()]) add(key);
  return words;
}
