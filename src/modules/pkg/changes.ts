// What a transaction changed: the difference between the lists of packages before and after it.
import type { Outcome, Plan } from "../../declare/state.ts";
import { Failure } from "../../value/failure.ts";
import { type Dict, dict, isDict } from "../../value/value.ts";
import type { Inventory, PackageDatabase, Versions } from "./database.ts";

export const oldAndNew = (old: string, current: string): Dict => dict({ old, new: current });

export function difference(before: Versions, after: Versions): Dict {
  const changes: Dict = new Map();
  for (const name of new Set([...before.keys(), ...after.keys()])) {
    const [old, current] = [before.get(name)?.join() ?? "", after.get(name)?.join() ?? ""];
    if (old !== current) changes.set(name, oldAndNew(old, current));
  }
  return changes;
}

/** A transaction failed, perhaps after it had changed some packages. */
class TransactionFailure extends Failure {
  constructor(
    cause: Failure,
    readonly changes: Dict,
  ) {
    const changed = changes.size > 0 ? `\nThese packages did change: ${[...changes.keys()].join(", ")}` : "";
    super(cause.message + changed, { cause });
  }
}

/** Runs a transaction, and gives the inventories on either side of it. */
export function track(database: PackageDatabase, transact: () => void): { before: Inventory; after: Inventory } {
  const before = database.inventory();
  const reread = () => {
    database.forget();
    return database.inventory();
  };
  try {
    transact();
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    throw new TransactionFailure(error, difference(before.installed, reread().installed));
  }
  return { before, after: reread() };
}

export function changesOf(database: PackageDatabase, transact: () => void): Dict {
  const { before, after } = track(database, transact);
  return difference(before.installed, after.installed);
}

/** The plan of a state that one function carries out, and whose `changes` that function returns. */
export const delegate = (
  name: string,
  keywords: Dict,
  report: { readonly pending: string; readonly predicted?: Dict; readonly done: string },
): Extract<Plan, { kind: "change" }> => ({
  kind: "change",
  steps: [{ op: "attempt", name, keywords }],
  predicted: { result: null, comment: report.pending, changes: report.predicted ?? new Map() },
  applied([outcome]): Outcome {
    const { failure, returned } = outcome ?? {};
    const changes = failure instanceof TransactionFailure ? failure.changes : isDict(returned) ? returned : new Map();
    return { result: !failure, comment: failure?.message ?? report.done, changes };
  },
});
