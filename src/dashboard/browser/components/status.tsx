// How each status looks. Every one has a shape and a word, so none depends on colour.
import type { Health, HostPresence, HostStatus, Job, KeyState, StateCounts, Step } from "../data/api.ts";
import { number } from "../format.ts";

const SHAPES = {
  tick: "M3 8.5l3.5 3.5L13 4.5",
  cross: "M4 4l8 8M12 4l-8 8",
  delta: "M8 3l5.5 10h-11z",
  dot: "M8 5a3 3 0 100 6 3 3 0 000-6zM8 7a1 1 0 100 2 1 1 0 000-2z",
  ring: "M8 3a5 5 0 100 10A5 5 0 008 3z",
  barred: "M8 3a5 5 0 100 10A5 5 0 008 3zM4.5 11.5l7-7",
  clock: "M8 2a6 6 0 100 12A6 6 0 008 2zM8 5.5V8l2 1",
  play: "M5 3.5l7 4.5-7 4.5z",
  alert: "M8 3v6M8 12.5v.5",
  dash: "M4 8h8",
};

export interface Look {
  readonly label: string;
  readonly tone: "good" | "bad" | "warn" | "busy" | "quiet";
  readonly shape: keyof typeof SHAPES;
}

const look = (label: string, tone: Look["tone"], shape: Look["shape"]): Look => ({ label, tone, shape });

/** In the order in which an operator needs them. */
export const HOST_STATUSES: Record<HostStatus, Look> = {
  failed: look("Failed", "bad", "cross"),
  died: look("Died", "bad", "alert"),
  unreachable: look("Unreachable", "warn", "alert"),
  offline: look("Offline", "warn", "ring"),
  expired: look("Expired", "warn", "clock"),
  running: look("Running", "busy", "play"),
  sent: look("Sent", "busy", "ring"),
  queued: look("Queued", "quiet", "clock"),
  cancelled: look("Cancelled", "quiet", "barred"),
  skipped: look("Skipped", "quiet", "dash"),
  ok: look("Succeeded", "good", "tick"),
};

export const PRESENCES: Record<HostPresence, Look> = {
  connected: look("Connected", "good", "dot"),
  expected: look("Expected back", "warn", "clock"),
  disconnected: look("Disconnected", "bad", "ring"),
  never: look("Never connected", "quiet", "dash"),
};

export const HEALTHS: Record<Health, Look> = {
  failed: HOST_STATUSES.failed,
  drifted: look("Drifted", "warn", "delta"),
  clean: look("Clean", "good", "tick"),
  unknown: look("No state run", "quiet", "dash"),
};

export const STATE_RESULTS: Record<Step["result"], Look> = {
  failed: HOST_STATUSES.failed,
  running: HOST_STATUSES.running,
  changed: look("Changed", "warn", "delta"),
  pending: look("Would change", "warn", "clock"),
  unchanged: look("Unchanged", "good", "tick"),
};

export const KEY_STATES: Record<KeyState, Look> = {
  pending: look("Pending", "warn", "clock"),
  denied: look("Denied", "bad", "alert"),
  rejected: look("Rejected", "quiet", "barred"),
  accepted: look("Accepted", "good", "tick"),
};

/** Nothing failed, but some host did not run it. */
const INCOMPLETE = look("Incomplete", "warn", "ring");

export function jobLook({ isOpen, isCancelled, counts }: Job): Look {
  if (isOpen) return HOST_STATUSES.running;
  if (isCancelled) return HOST_STATUSES.cancelled;
  if (counts.failed || counts.died) return HOST_STATUSES.failed;
  return Object.entries(counts).some(([status, count]) => status !== "ok" && count) ? INCOMPLETE : HOST_STATUSES.ok;
}

export const keysOf = <Key extends string>(table: Readonly<Record<Key, unknown>>) => Object.keys(table) as Key[];

export function Icon({ look: { tone, shape } }: { look: Look }) {
  return (
    <svg class={`icon ${tone}`} viewBox="0 0 16 16" aria-hidden="true">
      <path d={SHAPES[shape]} />
    </svg>
  );
}

export function Status({ look }: { look: Look }) {
  return (
    <span class={`status is-${look.tone}`}>
      <Icon look={look} />
      {look.label}
    </span>
  );
}

export function stateSummary({ total, failed, changed, pending, isDryRun }: StateCounts): string {
  if (total === 0) return failed > 0 ? "did not compile" : "no states";
  const parts = Object.entries({ failed, changed, "would change": pending }).filter(([, count]) => count > 0);
  const text = parts.map(([word, count]) => `${number(count)} ${word}`).join(", ") || `${number(total)} unchanged`;
  return isDryRun && pending === 0 ? `${text} (dry run)` : text;
}
