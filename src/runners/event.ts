// Putting an event on the master's bus.
import { arg } from "../value/arg.ts";
import { encode } from "../value/codec.ts";
import { defineDirectRunner } from "./declare.ts";

export const send = defineDirectRunner({
  doc: "Fire an event on the master. The tags of the master's own reports are refused.",
  example: "deploy/done '{version: 12}'",
  args: { tag: arg.string("The tag."), data: arg.dict("The event's data.").default(new Map()) },
  async run({ tag, data }, { master }) {
    await master.call("events.fire", { tag, parent: master.parentJid }, { body: encode(data) });
    return true;
  },
});
