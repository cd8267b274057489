// The states of one host's run: failures, then changes, then the rest.
import type { State } from "../data/api.ts";
import { link, offsetOf, oneOf, type Place } from "../data/location.ts";
import { duration } from "../format.ts";
import { Disclosure } from "./disclosure.tsx";
import { Chips, Pager, Search } from "./filters.tsx";
import { Diff, Output } from "./output.tsx";
import { Empty } from "./page.tsx";
import { keysOf, STATE_RESULTS, Status } from "./status.tsx";

const PAGE_SIZE = 100;
/** More changes than this are easier to scan as closed rows. */
const OPEN_CHANGES_MAX = 5;

function StateRow({ state, startsOpen }: { state: State; startsOpen: boolean }) {
  const summary = (
    <>
      <Status look={STATE_RESULTS[state.result]} />
      <b class="clipped">{state.id}</b>
      <code class="muted">{state.fun}</code>
      <span class="muted end">{duration(state.durationMs)}</span>
    </>
  );
  return (
    <Disclosure summary={summary} startsOpen={startsOpen}>
      <p class="comment">
        {state.comment.text}
        {state.comment.isCut && "…"}
      </p>
      {state.diff && <Diff text={state.diff} />}
      <Output text={state.changes} />
      <p class="source muted">
        <span>
          Name <code>{state.name}</code>
        </span>
        {state.sls && (
          <span>
            SLS <code>{state.sls}</code>
          </span>
        )}
        {state.jid && <a href={link(["jobs", state.jid])}>The job that it started</a>}
      </p>
    </Disclosure>
  );
}

export function StateList({ states, query }: { states: readonly State[]; query: Place["query"] }) {
  const result = oneOf(STATE_RESULTS, query.result);
  const search = query.search?.trim().toLowerCase() ?? "";
  const numbered = states.map((state, order) => ({ state, order }));
  const groups = keysOf(STATE_RESULTS).map(
    (key) => [key, numbered.filter(({ state }) => state.result === key)] as const,
  );
  const counts = Object.fromEntries(groups.map(([key, group]) => [key, group.length]));
  const opensChanges = (counts.changed ?? 0) + (counts.pending ?? 0) <= OPEN_CHANGES_MAX;
  const shown = groups
    .flatMap(([key, group]) => (!result || key === result ? group : []))
    .filter(({ state: { id, name, fun, sls = "" } }) => `${id} ${name} ${fun} ${sls}`.toLowerCase().includes(search));
  const offset = offsetOf(query);
  return (
    <section aria-labelledby="states">
      <h2 id="states">States</h2>
      <div class="toolbar">
        <Search label="Search states" hint="Search states" />
        <Chips label="Filter by result" name="result" looks={STATE_RESULTS} counts={counts} />
      </div>
      {shown.length === 0 ? (
        <Empty title={states.length === 0 ? "No state ran" : "No state matches"} />
      ) : (
        <div class="card">
          {shown.slice(offset, offset + PAGE_SIZE).map(({ state, order }) => (
            <StateRow
              key={order}
              state={state}
              startsOpen={state.result === "failed" || (opensChanges && state.result !== "unchanged")}
            />
          ))}
        </div>
      )}
      <Pager total={shown.length} size={PAGE_SIZE} />
    </section>
  );
}
