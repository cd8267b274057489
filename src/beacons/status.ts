// The `status` beacon: the answers of `status.*` functions, at every interval.
import { stampOf } from "../host/clock.ts";
import { Failure } from "../value/failure.ts";
import { str } from "../value/repr.ts";
import { dict, isDict, itemsOf, type Value } from "../value/value.ts";
import { type Kind, readEach } from "./kind.ts";

const ALL = "all";
const USUAL = new Map(["loadavg", "cpustats", "meminfo", "vmstats", "time"].map((name) => [name, ALL]));

/** An answer that has no parts is given whole, and a part that it lacks is None. */
function partsOf(answer: Value, fields: readonly Value[]): Value {
  const items = itemsOf(answer);
  if (fields.includes(ALL) || !(items || isDict(answer))) return answer;
  return new Map(fields.map((key) => [key, (isDict(answer) ? answer.get(key) : items?.[Number(str(key))]) ?? null]));
}

export const status: Kind = (options, hasFunction) => {
  const wanted = readEach("function", options.size > 0 ? options : USUAL, (name, given) => {
    if (!hasFunction(`status.${name}`)) throw new Failure(`There is no function status.${name}.`);
    const fields = itemsOf(given) ?? [given ?? ALL];
    if (fields.every((field) => typeof field === "string" || Number.isInteger(field))) return { name, fields };
    throw new Failure(`It takes '${ALL}', or a list of keys or positions.`);
  });
  return {
    poll(probe) {
      const tag = stampOf(Date.now());
      const answers = wanted.flatMap(({ name, fields }): [Value, Value][] => {
        const answer = probe.call(`status.${name}`);
        return answer === undefined ? [] : [[name, partsOf(answer, fields)]];
      });
      return answers.length > 0 ? [{ tag, data: dict({ data: new Map(answers) }) }] : [];
    },
  };
};
