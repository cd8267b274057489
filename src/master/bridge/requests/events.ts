// A Salt minion's events: one, or a list of them from its beacons.
import { limits } from "../../../config/limits.ts";
import { dict } from "../../../value/value.ts";
import { encodedField } from "../../../wire/checked.ts";
import { isFilled, neededText, Refused, textField } from "../fields.ts";
import { encodedItems } from "../packing.ts";
import { type NamedRequest, ofMinion } from "../request.ts";

/** It names no minion, so the gate keeps it for the master to send. */
const LEGACY_START = "minion_start";

async function fire({ core, session: { id }, ask }: NamedRequest, event: Uint8Array): Promise<void> {
  const tag = neededText(event, "tag");
  const [data, grains] = [encodedField(event, "data"), encodedField(event, "grains")];
  if (tag !== LEGACY_START)
    return void (await ask("events.fire", dict({ tag, data, grains, jid: textField(event, "jid") })));
  if (event.length > limits.eventBytesMax) throw new Refused(`its event exceeds ${limits.eventBytesMax} bytes`);
  const fields = () => ({ id, tag, data, cmd: "_minion_event", pretag: null, grains });
  await core.events.fire({ tag, fields, minion: id });
}

function isFirstCopy({ load, session: { id }, copies }: NamedRequest): Promise<boolean> {
  const tag = textField(load, "tag");
  // Each of its connections words the start for itself, with the time.
  const isStart = tag === LEGACY_START || tag === `salt/minion/${id}/start`;
  const content = isStart ? [] : ["data", "events"].map((name) => encodedField(load, name)?.bytes);
  return copies.isFirst(id, [tag, ...content], isStart);
}

export const _minion_event = ofMinion({
  from: "proves",
  refusal: null,
  async answer(request) {
    const { load, refuse } = request;
    if (isFilled(load, "pretag")) throw new Refused("it passes on the events of others, as a syndic does");
    if (!(await isFirstCopy(request))) return null;
    const listed = isFilled(load, "events") ? encodedField(load, "events") : undefined;
    let count = 0;
    for (const event of listed ? encodedItems(listed.bytes) : [load]) {
      if (++count > limits.saltEventsMax) throw new Refused(`it has more than ${limits.saltEventsMax} events`);
      await fire(request, event).catch(refuse);
    }
    return null;
  },
});
