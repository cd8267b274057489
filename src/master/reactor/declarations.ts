// Reads the shape of a rendered reaction file: IDs, each with calls such as `local.state.apply` and their options.
import { limits } from "../../config/limits.ts";
import type { RenderedData } from "../../render/pipeline.ts";
import type { StandIns } from "../../render/stand-ins.ts";
import { Failure, placeText } from "../../value/failure.ts";
import { str } from "../../value/repr.ts";
import { suggestion } from "../../value/suggest.ts";
import { type Dict, isDict, typeName, type Value } from "../../value/value.ts";

const KINDS = ["local", "runner", "wheel", "caller"] as const;

export interface Declaration {
  readonly kind: (typeof KINDS)[number];
  readonly fun: string;
  /** Its values still hold stand-ins. */
  readonly options: Dict;
  /** The file and line. */
  readonly place: string;
}

/** As in Salt, those with no `order` come after the numbered ones and before `last`. Equals stay as written. */
const UNORDERED = 2 ** 40;

/** In the order in which they start. */
export function readDeclarations({ value, placeOf }: RenderedData, file: string, standIns: StandIns): Declaration[] {
  if (!isDict(value)) throw new Failure(`${file}: Expected a mapping from IDs to reactions, not a ${typeName(value)}.`);
  const found: { declaration: Declaration; order: number }[] = [];
  for (const [id, given] of value) {
    const idPlace = placeOf(value, id) ?? { file };
    const body = typeof given === "string" ? new Map<Value, Value>([[given, []]]) : given;
    if (!isDict(body)) {
      const problem = `The ID '${str(id)}' must hold a reaction such as 'local.test.ping', not a ${typeName(body)}.`;
      throw new Failure(`${placeText(idPlace)}: ${problem}`);
    }
    for (const [key, list] of body) {
      const place = placeText(placeOf(body, key) ?? idPlace);
      const declaration = declarationOf(str(key), list ?? [], place, standIns);
      found.push({ declaration, order: orderOf(standIns.fill(declaration.options.get("order") ?? null), place) });
      declaration.options.delete("order");
    }
  }
  if (found.length > limits.reactionsMax)
    throw new Failure(`${file}: It gives ${found.length} reactions; the limit is ${limits.reactionsMax}.`);
  return found.sort((a, b) => a.order - b.order).map(({ declaration }) => declaration);
}

function declarationOf(key: string, list: Value, place: string, standIns: StandIns): Declaration {
  if (!Array.isArray(list) || !list.every((item) => isDict(item) || isWritten(item, standIns)))
    throw new Failure(`${place}: '${key}' must hold a list of options, each as '- name: value'.`);
  // The function may also be an item of the list, as in a state.
  const names = [key, ...list.filter((item) => typeof item === "string")];
  const [first = "", ...rest] = standIns.fillText(names.join(".")).split(".");
  const kind = first === "cmd" ? "local" : KINDS.find((known) => known === first);
  const fun = rest.join(".");
  if (!kind || !/^[\w-]+\.\w+$/.test(fun)) {
    const problem = `'${names.join(".")}' is no reaction. Write KIND.MODULE.FUNCTION, where KIND is ${KINDS.join(", ")}.`;
    throw new Failure(`${place}: ${problem}${kind ? "" : suggestion(first, KINDS)}`);
  }
  const entries = list.filter(isDict).flatMap((item) => [...item]);
  return { kind, fun, place, options: new Map(entries.map(([name, value]) => [standIns.fill(name), value])) };
}

const isWritten = (item: Value, standIns: StandIns): boolean =>
  typeof item === "string" && standIns.printedIn(item).length === 0;

function orderOf(order: Value, place: string): number {
  if (order === null) return UNORDERED;
  if (order === "first") return 0;
  if (order === "last") return 4 * UNORDERED;
  if (typeof order === "number") return order < 0 ? 2 * UNORDERED + order : order;
  throw new Failure(`${place}: 'order' must be a whole number, first or last.`);
}
