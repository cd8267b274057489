// The frame round every view: navigation, the state of the link to the master, and which view the address names.
import { useEffect, useErrorBoundary, useLayoutEffect, useRef } from "preact/hooks";
import { Brand } from "./components/brand.tsx";
import { Alert, Empty, Heading } from "./components/page.tsx";
import { ThemeSwitch } from "./components/theme-switch.tsx";
import { logOut, type Me } from "./data/api.ts";
import { lostSince, reconnect, startStream } from "./data/live.ts";
import { link, type Place, place } from "./data/location.ts";
import { useObserved } from "./data/observable.ts";
import { useAction, useData } from "./data/use-data.ts";
import { clock, number } from "./format.ts";
import { EventsView } from "./views/events.tsx";
import { FleetView } from "./views/fleet.tsx";
import { HostView } from "./views/host.tsx";
import { JobView } from "./views/job.tsx";
import { JobsView } from "./views/jobs.tsx";
import { KeysView } from "./views/keys.tsx";
import { ResultView } from "./views/result.tsx";
import { RunView } from "./views/run.tsx";
import { SchedulesView } from "./views/schedules.tsx";

const SECTIONS = [
  { name: "fleet", label: "Fleet", List: FleetView },
  { name: "jobs", label: "Jobs", List: JobsView },
  { name: "run", label: "Run", List: RunView },
  { name: "keys", label: "Keys", List: KeysView },
  { name: "schedules", label: "Schedules", List: SchedulesView },
  { name: "events", label: "Events", List: EventsView },
];

function View({ me, at: { path, query } }: { me: Me; at: Place }) {
  const [error] = useErrorBoundary(reportError);
  if (error) return <Alert text={`This view could not be drawn. ${error}`} />;
  const [name, id, host] = path;
  if (name === "fleet" && id) return <HostView me={me} query={query} id={id} />;
  if (name === "jobs" && id && host) return <ResultView me={me} query={query} jid={id} host={host} />;
  if (name === "jobs" && id) return <JobView me={me} query={query} jid={id} />;
  const section = SECTIONS.find((each) => each.name === name);
  if (section) return <section.List me={me} query={query} />;
  return (
    <>
      <Heading title="Not found" />
      <Empty title="There is no view at this address">
        <a href={link(["fleet"])}>Go to the fleet</a>
      </Empty>
    </>
  );
}

function PendingKeys() {
  const { data } = useData("GET keys", { state: "pending", limit: 1 }, ({ stale }) => stale.includes("keys"));
  return data?.matched ? (
    <span class="count">
      {number(data.matched)}
      <span> pending</span>
    </span>
  ) : null;
}

function LostMaster() {
  const since = useObserved(lostSince);
  return since === undefined ? null : (
    <div class="lost" role="alert">
      <span>
        <b>Lost the master.</b> This page is as it was at {clock(since)}, and will catch up when the master is back.
      </span>
      <button type="button" onClick={reconnect}>
        Try now
      </button>
    </div>
  );
}

function focusSearch(event: KeyboardEvent): void {
  const isTyping = event.target instanceof Element && event.target.matches("input, select");
  if (event.key !== "/" || isTyping || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  document.querySelector<HTMLElement>(".search")?.focus();
}

export function Shell({ me }: { me: Me }) {
  const at = useObserved(place);
  const address = link(at.path);
  const main = useRef<HTMLElement>(null);
  const firstPlace = useRef(at);
  const { error, perform } = useAction();
  useEffect(startStream, []);
  useLayoutEffect(() => {
    addEventListener("keydown", focusSearch);
    return () => removeEventListener("keydown", focusSearch);
  }, []);
  // As on a page that has just loaded, the keyboard starts at the top of a new view.
  useLayoutEffect(() => {
    if (at === firstPlace.current) return;
    main.current?.focus({ preventScroll: true });
    scrollTo(0, 0);
  }, [address]);
  return (
    <>
      <button type="button" class="skip" onClick={() => main.current?.focus()}>
        Skip to content
      </button>
      <header>
        <div class="top">
          <Brand />
          <nav aria-label="Views">
            {SECTIONS.filter(({ name }) => name !== "keys" || me.may.listKeys).map(({ name, label }) => (
              <a key={name} href={link([name])} aria-current={name === at.path[0] && "page"}>
                {label} {name === "keys" && <PendingKeys />}
              </a>
            ))}
          </nav>
          <div class="account">
            <span class="clipped muted" title={`Logged in by ${me.eauth}, to saltbox ${me.version}`}>
              {me.user}
            </span>
            <ThemeSwitch />
            <button type="button" onClick={() => perform(logOut)}>
              Log out
            </button>
          </div>
        </div>
        <LostMaster />
      </header>
      <main ref={main} tabIndex={-1}>
        <Alert text={error && `You are still logged in. ${error}`} />
        <View key={address} me={me} at={at} />
      </main>
    </>
  );
}
