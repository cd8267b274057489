// The live feed of events, newest first.
import { useLayoutEffect, useState } from "preact/hooks";
import { Disclosure } from "../components/disclosure.tsx";
import { Search } from "../components/filters.tsx";
import { Output } from "../components/output.tsx";
import { Empty, Heading, Note } from "../components/page.tsx";
import type { LiveEvent } from "../data/api.ts";
import { followEvents, updates } from "../data/live.ts";
import { link } from "../data/location.ts";
import { clock, plural } from "../format.ts";
import type { ViewProps } from "./view.ts";

const EVENTS_KEPT_MAX = 200;

interface Feed {
  /** Each has its number in the order of arrival. */
  readonly events: readonly (LiveEvent & { readonly serial: number })[];
  readonly received: number;
  readonly dropped: number;
}

const NO_EVENTS: Feed = { events: [], received: 0, dropped: 0 };

/** Plain text is looked for anywhere in the tag. */
const globOf = (text: string): string => (text === "" || /[*?[]/.test(text) ? text : `*${text}*`);

function EventRow({ event: { tag, at, data }, onOpen }: { event: LiveEvent; onOpen: () => void }) {
  const jid = /^salt\/(?:job|run)\/(\d{20})\//.exec(tag)?.[1];
  const summary = (
    <>
      <time class="mono">{clock(at)}</time>
      <code class="clipped">{tag}</code>
    </>
  );
  return (
    <Disclosure summary={summary} onOpen={onOpen}>
      <Output text={data} />
      {jid && <a href={link(["jobs", jid])}>Open the job</a>}
    </Disclosure>
  );
}

export function EventsView({ query }: ViewProps) {
  const glob = globOf(query.tag?.trim() ?? "");
  const [feed, setFeed] = useState(NO_EVENTS);
  const [paused, setPaused] = useState<Feed>();
  useLayoutEffect(() => () => followEvents(undefined), []);
  useLayoutEffect(() => {
    setFeed(NO_EVENTS);
    setPaused(undefined);
    followEvents(glob);
    return updates.listen(({ events, dropped }) =>
      setFeed((old) => ({
        events: [
          ...events.map((event, index) => ({ ...event, serial: old.received + index })).reverse(),
          ...old.events,
        ].slice(0, EVENTS_KEPT_MAX),
        received: old.received + events.length,
        dropped: old.dropped + dropped,
      })),
    );
  }, [glob]);
  const { events, dropped } = paused ?? feed;
  const state = paused ? `Paused, with ${plural(feed.received - paused.received, "new event")}` : "Live";
  return (
    <>
      <Heading title="Events" />
      <div class="toolbar">
        <Search name="tag" label="Filter by tag" hint="Filter by tag, such as salt/job/*" />
        <button type="button" onClick={() => setPaused(paused ? undefined : feed)}>
          {paused ? "Resume" : "Pause"}
        </button>
        <span class="muted">{state}</span>
      </div>
      {dropped > 0 && <Note text={`${plural(dropped, "event")} came too fast to show. A filter lets fewer through.`} />}
      {events.length === 0 ? (
        <Empty title="Waiting for events">Jobs, returns, keys and beacons appear here as they happen.</Empty>
      ) : (
        <div class="card">
          {events.map((event) => (
            <EventRow key={event.serial} event={event} onOpen={() => setPaused((old) => old ?? feed)} />
          ))}
        </div>
      )}
    </>
  );
}
