// `salt.wait_for_event`: holds an orchestration until each of some ids has been in an event.
import { limits } from "../../config/limits.ts";
import { defineState, type StateContext } from "../../declare/state.ts";
import { DELAY_MS_MAX } from "../../host/clock.ts";
import { arg } from "../../value/arg.ts";
import { jidTimeMs } from "../../value/jid.ts";
import { str } from "../../value/repr.ts";
import { asDict, dict, itemsOf } from "../../value/value.ts";
import type { Sighting } from "../../wire/event-wait.ts";
import { lastRestarts } from "./restarts.ts";
import { operatorOf } from "./step.ts";

const spentBy = ({ notes }: StateContext): Sighting[] =>
  notes
    .flatMap((note) => itemsOf(note.get("spentEvents")) ?? [])
    .map((spent) => ({ id: str(asDict(spent).get("id") ?? ""), at: Number(asDict(spent).get("at")) }));

export const wait_for_event = defineState({
  doc: "Wait for an event from each of some ids. One that came earlier in the orchestration counts, but only once.",
  args: {
    name: arg.string("A glob over tags, such as salt/minion/*/start."),
    id_list: arg.strings("The ids to wait for."),
    event_id: arg.string("The field of the event's data that holds an id, or a list of them.").default("id"),
    timeout: arg.number("Seconds to wait.").default(300),
    node: arg.unsupported("Only the master has an event bus.", "master"),
  },
  observe({ id_list }, context) {
    const restarts = lastRestarts(context);
    // What a host said before a step restarted it is no sign that it is back.
    const sinceMs = (id: string) => jidTimeMs(restarts.get(id) ?? context.job.jid) || Date.now();
    const wanted = id_list.map((id) => ({ id, at: sinceMs(id) * 1000 }));
    return { operator: operatorOf(context), wanted, spent: spentBy(context) };
  },
  plan({ name: pattern, id_list, event_id: field, timeout }, { operator, wanted, spent }) {
    const timeoutMs = Math.min(timeout * 1000, limits.openJobMsMax, DELAY_MS_MAX);
    return {
      kind: "change",
      steps: [{ op: "events", operator, wait: { pattern, field, wanted, spent, timeoutMs } }],
      predicted: { result: null, comment: `The step would wait for ${pattern}.`, changes: new Map() },
      applied([{ sightings = [] } = {}]) {
        const seen = sightings.map(({ id }) => id);
        const missing = [...id_list];
        for (const id of seen) missing.splice(missing.indexOf(id), 1);
        return {
          result: missing.length === 0,
          comment:
            missing.length === 0
              ? `${pattern} came for every id.`
              : `Timeout: in ${timeout} s, ${pattern} did not come for: ${missing.join(", ")}`,
          changes: dict({ minions_seen: seen.length > 0 ? seen : undefined }),
          note: dict({ spentEvents: sightings.map(({ id, at }) => dict({ id, at: String(at) })) }),
        };
      },
    };
  },
});
