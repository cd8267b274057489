// Works out the requisites that change another declaration: the `_in` forms, `prereq` and `use`.
import type { Value } from "../../value/value.ts";
import { REVERSED_REQUISITES, type Reference, referenceOf, referenceText } from "../keywords.ts";
import type { Locate, Problems } from "../problems.ts";
import { appendRequisite, excludedFiles, requisiteEntries } from "./extend.ts";
import { type Argument, type Declaration, declarationsOf, type High } from "./high.ts";
import { DeclarationLookup } from "./lookup.ts";

const LINKING: ReadonlySet<Value> = new Set([...REVERSED_REQUISITES.keys(), "prereq", "use", "use_in"]);

const NOT_USED: ReadonlySet<Value> = new Set([...LINKING, "require", "watch", "onfail", "onchanges", "name", "names"]);

export function applyReverseRequisites(high: High, problems: Problems): void {
  const lookup = new DeclarationLookup(high);
  const isExcluded = excludedFiles(high);
  const changes = new Changes();
  for (const source of declarationsOf(high.blocks.values())) {
    for (const [key, { value, locate }] of source.args) {
      if (!LINKING.has(key) || isExcluded(source.origin)) continue;
      for (const reference of requisiteEntries(value).flatMap((entry) => referenceOf(entry) ?? [])) {
        const targets = lookup.find(reference);
        for (const target of targets) changes.link(source, key, target, locate);
        // A `prereq` may be a glob, and is checked when its state runs.
        if (key !== "prereq") checkTargets({ source, key, reference, locate }, targets.length, high, problems);
      }
    }
  }
  changes.apply();
}

interface Link {
  readonly source: Declaration;
  readonly key: Value;
  readonly reference: Reference;
  readonly locate: Locate;
}

/** Salt stops the run only for an `_in` requisite with a module. It passes over the rest, which get a warning. */
function checkTargets({ source, key, reference, locate }: Link, count: number, high: High, problems: Problems): void {
  const isStrict = REVERSED_REQUISITES.has(key) && reference.module !== "id" && reference.module !== "sls";
  if (count === 1 || (count > 1 && !isStrict)) return;
  const why =
    count > 1
      ? `is the name of ${count} states. Use an ID.`
      : `matches no loaded state.${problems.suggest(reference.target, () => high.blocks.keys())}`;
  const message = `In the state '${source.id}', the ${key} '${referenceText(reference)}' ${why}`;
  problems[isStrict ? "error" : "warning"]("requisite", message, locate, source.origin);
}

/** Changes wait until all are known, so `use` copies only what was written, and each list is rebuilt once. */
class Changes {
  private readonly requisites = new Map<Declaration, Map<string, { value: Value[]; locate: Locate }>>();
  private readonly copies: [Declaration, Value, Argument][] = [];

  link(source: Declaration, key: Value, target: Declaration, locate: Locate): void {
    const reversed = REVERSED_REQUISITES.get(key);
    if (reversed) this.add(target, reversed, source, locate);
    if (key === "prereq") this.add(target, "prerequired", source, locate);
    else if (key === "prereq_in") this.add(source, "prerequired", target, locate);
    else if (key === "use") this.copy(target, source);
    else if (key === "use_in") this.copy(source, target);
  }

  apply(): void {
    for (const [declaration, key, argument] of this.copies) declaration.args.set(key, argument);
    for (const [declaration, lists] of this.requisites) {
      for (const [key, argument] of lists) appendRequisite(declaration, key, argument);
    }
  }

  private add(holder: Declaration, key: string, { module, id }: Declaration, locate: Locate): void {
    const lists = this.requisites.getOrInsert(holder, new Map());
    lists.getOrInsert(key, { value: [], locate }).value.push(new Map([[module, id]]));
  }

  private copy(from: Declaration, to: Declaration): void {
    for (const [key, argument] of from.args) {
      if (!NOT_USED.has(key) && !to.args.has(key)) this.copies.push([to, key, argument]);
    }
  }
}
