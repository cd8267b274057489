// Where a state run's time went: its slowest states, each as a bar on the run's timeline.
import type { State } from "../data/api.ts";
import { duration, plural, sum } from "../format.ts";
import { Icon, STATE_RESULTS } from "./status.tsx";

const BARS_MAX = 10;

export function TimeChart({ states }: { states: readonly State[] }) {
  const timed = states.map((state) => ({ state, start: state.startMs ?? 0, ms: Math.max(0, state.durationMs ?? 0) }));
  const spanMs = timed.reduce((latest, { start, ms }) => Math.max(latest, start + ms), 0);
  if (spanMs === 0) return null;
  const bySlowest = timed.toSorted((a, b) => b.ms - a.ms);
  const others = bySlowest.slice(BARS_MAX);
  const percent = (ms: number) => `${(100 * ms) / spanMs}%`;
  return (
    <section class="chart" aria-labelledby="time">
      <h2 id="time">Where the time went</h2>
      <div class="card">
        <ol>
          {bySlowest.slice(0, BARS_MAX).map(({ state, start, ms }, index) => (
            <li key={index}>
              <div class="line">
                <Icon look={STATE_RESULTS[state.result]} />
                <span class="clipped">{state.id}</span>
                <span class="muted end">{duration(ms)}</span>
              </div>
              <div class="track">
                <span style={{ left: `min(${percent(start)}, 100% - 3px)`, width: percent(ms) }} />
              </div>
            </li>
          ))}
        </ol>
        <div class="line muted">
          <span>Start</span>
          <span class="end">{duration(spanMs)}</span>
        </div>
        {others.length > 0 && (
          <p class="muted">
            {plural(others.length, "other state")} took {duration(sum(others.map(({ ms }) => ms)))}.
          </p>
        )}
      </div>
    </section>
  );
}
