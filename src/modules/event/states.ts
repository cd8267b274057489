// States that send an event to the master.
import { change, defineState, type Plan, unchanged } from "../../declare/state.ts";
import { type ArgValues, arg } from "../../value/arg.ts";
import { dict } from "../../value/value.ts";

const args = {
  name: arg.string("The event's tag."),
  data: arg.dict("The event's data.").optional(),
  show_changed: arg.boolean("Report the tag and the data as changes.").default(true),
  further: arg.extra("The other arguments of the function event.send, such as `with_grains`, and further data."),
};

const plan = ({ name: tag, data, show_changed, further }: ArgValues<typeof args>): Plan =>
  change(
    [{ op: "call", name: "event.send", keywords: new Map([...further, ...dict({ tag, data })]) }],
    show_changed ? dict({ tag, data: data ?? null }) : dict(),
    { pending: `The event ${tag} would be sent`, done: `The event ${tag} was sent` },
  );

export const send = defineState({ doc: "Send an event to the master, on every run.", args, observe: () => null, plan });

export const fire_master = send;

export const wait = defineState({
  doc: "Send an event to the master, but only when a watched state has changed.",
  args,
  reacts: true,
  observe: (_, { triggered }) => triggered,
  plan: (given, triggered) => (triggered ? plan(given) : unchanged("")),
});
