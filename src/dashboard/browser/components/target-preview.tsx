// The hosts that the run form's target matches.
import type { Preview } from "../data/api.ts";
import { number, plural } from "../format.ts";
import { Note } from "./page.tsx";
import { Icon, PRESENCES } from "./status.tsx";

const HOSTS_SHOWN_MAX = 120;

export function TargetPreview({ preview: { hosts, matched, connected, warnings } }: { preview: Preview }) {
  const shown = hosts.toSorted((a, b) => Number(a.isConnected) - Number(b.isConnected)).slice(0, HOSTS_SHOWN_MAX);
  return (
    <>
      <p role="status">
        <b>{matched === 0 ? "No host matches." : `${plural(matched, "host")}.`}</b>{" "}
        {connected < matched && `${number(matched - connected)} not connected, where it will not run.`}
      </p>
      {warnings.map((warning) => (
        <Note key={warning} text={warning} />
      ))}
      <ul class="matches">
        {shown.map(({ id, isConnected }) => (
          <li key={id} class="line" title={id}>
            <Icon look={isConnected ? PRESENCES.connected : PRESENCES.disconnected} />
            <span class="clipped">{id}</span>
            {!isConnected && <span class="muted">away</span>}
          </li>
        ))}
      </ul>
      {matched > shown.length && <p class="muted">and {number(matched - shown.length)} more</p>}
    </>
  );
}
