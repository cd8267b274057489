// Text that states gather during a run, for a later state to put into a file.
import { defineState, refuse, type StateContext, unchanged } from "../../../declare/state.ts";
import { referenceOf } from "../../../state/keywords.ts";
import { arg } from "../../../value/arg.ts";
import { type Dict, dict, equals, itemsOf, type Value } from "../../../value/value.ts";
import { managedPath } from "../arguments.ts";

export const accumulated = defineState({
  doc:
    "Gather text for a file. The template of its file.managed finds it in `accumulator`, a mapping of names to " +
    "lists; its file.blockreplace adds it to the block.",
  args: {
    name: arg.string("The accumulator. Several states can add to one."),
    filename: managedPath("The file, as its own state names it."),
    text: arg.list("What to add, unless it is there."),
    require_in: arg.list("The state of the file. This or `watch_in` has to name it.").default([]),
    watch_in: arg.list("Likewise.").default([]),
  },
  observe: () => undefined,
  plan({ name, filename, text, require_in, watch_in }) {
    const references = [...require_in, ...watch_in].flatMap((entry) => referenceOf(entry) ?? []);
    const users = references.filter(({ module }) => module === "file" || module === "id").map(({ target }) => target);
    if (users.length === 0) {
      return refuse(`Nothing uses the accumulator ${name}. Name the state of ${filename} in require_in or watch_in.`);
    }
    const note = dict({ accumulatesFor: filename, name, text, users });
    return { ...unchanged(`Added to the accumulator ${name} of ${filename}`), note };
  },
});

const notesFor = (filename: string, { notes }: StateContext): Dict[] =>
  notes.filter((note) => note.get("accumulatesFor") === filename);

function gathered(notes: readonly Dict[]): Map<Value, Value[]> {
  const accumulators = new Map<Value, Value[]>();
  for (const note of notes) {
    const items = accumulators.getOrInsert(note.get("name") ?? null, []);
    for (const item of itemsOf(note.get("text")) ?? []) {
      if (!items.some((other) => equals(item, other))) items.push(item);
    }
  }
  return accumulators;
}

/** The template variable `accumulator`, which is undefined until something is gathered. */
export function accumulatorsOf(filename: string, context: StateContext): Dict | undefined {
  const notes = notesFor(filename, context);
  return notes.length > 0 ? gathered(notes) : undefined;
}

/** A file may have several blocks. Each gets the accumulators that name its state, or all of them if none does. */
export function accumulatedForBlock(filename: string, context: StateContext): Value[] {
  const notes = notesFor(filename, context);
  const own = notes.filter((note) => itemsOf(note.get("users"))?.includes(context.id)).map((note) => note.get("name"));
  return [...gathered(notes)].flatMap(([name, items]) => (own.length === 0 || own.includes(name) ? items : []));
}
