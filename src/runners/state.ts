// `state.event`: the master's event bus, one line an event.
import { dumpJson } from "../formats/json.ts";
import { arg } from "../value/arg.ts";
import { decode } from "../value/codec.ts";
import { defineDirectRunner } from "./declare.ts";

export const event = defineDirectRunner({
  doc: "Print events as they happen: the tag, a tab, then the data as JSON.",
  example: "'salt/job/*/ret/*' count=1",
  args: {
    tagmatch: arg.string("A glob over tags.").default("*"),
    count: arg.integer("Stop after this many; -1 never stops.", -1).default(-1),
    quiet: arg.boolean("Print nothing, and only wait.").default(false),
    sock_dir: arg.unsupported("Name the configuration folder with -c.", null),
    pretty: arg.boolean("Indent the data, and sort its keys.").default(false),
    node: arg.unsupported("Only the master has an event bus.", "master"),
  },
  async run({ tagmatch, count, quiet, pretty }, { master, printLine, notice }) {
    const done = Promise.withResolvers<undefined>();
    let left = count;
    let hasListened = false;
    const onItem = ({ tag }: { tag?: string }, body: Uint8Array) => {
      if (tag === undefined && hasListened) notice("Listening again. Events in between were missed.");
      hasListened = true;
      if (tag === undefined || left === 0) return;
      const line = () =>
        `${tag}\t${dumpJson(decode(body), { alwaysValid: true, sortKeys: pretty, ...(pretty ? { indent: 4 } : {}) })}`;
      left = quiet || printLine(line()) ? left - 1 : 0;
      if (left === 0) done.resolve(undefined);
    };
    const listen = async () =>
      left === 0 ? undefined : master.call("events.listen", { pattern: tagmatch }, { onItem });
    const onLost = () => notice("Lost the event bus: the master stopped, or this listener fell too far behind.");
    master.persist(listen, onLost).then(() => done.resolve(undefined), done.reject);
    return done.promise;
  },
});
