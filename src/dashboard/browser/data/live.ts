// The page's one stream from the master, which also tells whether the master is there.
import { dataUrl, type LiveMessage, loseSession, request } from "./api.ts";
import { Observable } from "./observable.ts";

export type Update = Extract<LiveMessage, { type: "update" }>;

const RETRY_MS_MIN = 500;
const RETRY_MS_MAX = 4000;
const FIRST_HEARTBEAT_MS_MAX = 10_000;
const HEARTBEATS_MISSED_MAX = 2.5;

/** When the master was last heard, while it is lost. */
export const lostSince = new Observable<number | undefined>(undefined);
export const updates = new Observable<Update>({ type: "update", events: [], dropped: 0, jobs: [], stale: [] });
/** Counts the streams that have begun. Anything may have changed between two of them. */
export const streamCount = new Observable(0);

let source: EventSource | undefined;
let timer: ReturnType<typeof setTimeout> | undefined;
let isWanted = false;
let feedTag: string | undefined;
let heardAt = Date.now();
let retryMs = RETRY_MS_MIN;

function after(delayMs: number, action: () => void): void {
  clearTimeout(timer);
  timer = setTimeout(action, delayMs);
}

function close(): void {
  clearTimeout(timer);
  source?.close();
  source = undefined;
}

function lose(): void {
  close();
  lostSince.set(heardAt);
  // An EventSource does not say why it failed. This request shows a login that has ended.
  request("GET me", {}).catch(() => {});
  after(retryMs, reconnect);
  retryMs = Math.min(retryMs * 2, RETRY_MS_MAX);
}

export function reconnect(): void {
  close();
  // A browser has six connections for a host, so tabs in the background give theirs up unless they collect events.
  if (!isWanted || (document.hidden && feedTag === undefined)) return;
  let silenceMsMax: number | undefined;
  source = new EventSource(dataUrl("live", { tag: feedTag }));
  source.onerror = lose;
  source.onmessage = ({ data }) => {
    const message: LiveMessage = JSON.parse(data);
    if (message.type === "end") return message.reason === "login" ? loseSession() : lose();
    if (message.type === "update") updates.set(message);
    else if (silenceMsMax === undefined) {
      silenceMsMax = message.everyMs * HEARTBEATS_MISSED_MAX;
      retryMs = RETRY_MS_MIN;
      lostSince.set(undefined);
      streamCount.set(streamCount.value + 1);
    }
    heardAt = Date.now();
    after(silenceMsMax ?? FIRST_HEARTBEAT_MS_MAX, lose);
  };
  after(FIRST_HEARTBEAT_MS_MAX, lose);
}

/** Returns the way to stop. */
export function startStream(): () => void {
  isWanted = true;
  heardAt = Date.now();
  reconnect();
  return () => {
    isWanted = false;
    close();
    lostSince.set(undefined);
  };
}

/** Narrows the stream's events to a glob, where empty is all. Undefined means that no feed is shown. */
export function followEvents(tag: string | undefined): void {
  const isChanged = (tag ?? "") !== (feedTag ?? "");
  feedTag = tag;
  if (isChanged || !source) reconnect();
}

document.addEventListener("visibilitychange", () => {
  if (feedTag === undefined) reconnect();
});
