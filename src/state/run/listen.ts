// `listen` and `listen_in`: the states that react once, at the end of a run.
import { tagOf } from "../../formats/state-tag.ts";
import type { Chunk } from "../compile/chunks.ts";
import { type Dangling, type Graph, referencesOf } from "../graph.ts";
import type { Reference } from "../keywords.ts";
import { stateNameOf } from "../signature.ts";

export interface Listening {
  /** Copies of the listening states, under the IDs and tags that Salt gives them. */
  readonly listeners: Chunk[];
  readonly dangling: (Dangling & { readonly holder: Chunk })[];
}

export function findListeners(graph: Graph, hasChanged: (chunk: Chunk) => boolean): Listening {
  const triggered = new Set<Chunk>();
  const dangling: Listening["dangling"] = [];
  for (const holder of graph.chunks) {
    if (!holder.args.has("listen") && !holder.args.has("listen_in")) continue;
    const resolve = (kind: string) =>
      referencesOf(holder, kind).flatMap((reference) => {
        const targets = graph.targets(reference);
        if (targets.length === 0) dangling.push({ holder, kind, reference });
        return targets;
      });
    if (resolve("listen").some(hasChanged)) triggered.add(holder);
    if (hasChanged(holder)) for (const target of resolve("listen_in")) triggered.add(target);
  }
  const listeners = Array.from(triggered, (chunk) => {
    const id = `listener_${chunk.id}`;
    return { ...chunk, id, tag: tagOf(chunk.module, id, chunk.shownName, "mod_watch") };
  });
  return { listeners, dangling };
}

export const cannotListenText = (chunk: Chunk): string =>
  `${stateNameOf(chunk)} cannot react to listen. Use onchanges.`;

/** The tag and name under which Salt reports a `listen` that matches nothing. */
export const listenErrorOf = ({ module, target }: Reference) => ({
  tag: tagOf("Listen_Error", `listen_${target}`, `listen_${module}`, "Listen_Error"),
  name: `listen_${module}:${target}`,
});
