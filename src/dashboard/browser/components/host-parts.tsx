// What both the fleet and a host's page show of a host.
import type { Host } from "../data/api.ts";
import { link } from "../data/location.ts";
import { HEALTHS, Status, stateSummary } from "./status.tsx";

export const systemOf = ({ grains }: Host): string => [grains.os, grains.osrelease].filter(Boolean).join(" ");

/** Only the exception is marked. */
export function Kind({ of }: { of: Pick<Host, "kind"> }) {
  return of.kind === "salt" ? (
    <span class="label" title="This host runs Salt's own minion.">
      Salt
    </span>
  ) : null;
}

export function Labels({ host }: { host: Host }) {
  return (
    <span class="labels">
      {Object.entries(host.labels).map(([name, value]) => (
        <a key={name} class="label" href={link(["fleet"], { search: `${name}:${value}` })}>
          {name}:{value}
        </a>
      ))}
    </span>
  );
}

export function LastResult({ host: { id, health, lastRun } }: { host: Host }) {
  return (
    <span class="line">
      <Status look={HEALTHS[health]} />
      {lastRun && (
        <a class="whole" href={link(["jobs", lastRun.jid, id])}>
          {stateSummary(lastRun)}
        </a>
      )}
    </span>
  );
}
