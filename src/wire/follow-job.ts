// A client's side of a job: submitting it once, and following its hosts through any restart of the master.
import { userInfo } from "node:os";
import { limits } from "../config/limits.ts";
import { type HostRecord, isFinal, SALT_JOURNAL } from "../store/records.ts";
import type { MasterClient } from "./master-client.ts";
import type { Operation, Params, Submitted, WatchItem } from "./operations.ts";

export interface Follower {
  /** How long to wait for a host that has not confirmed the job, or has become unreachable. */
  readonly timeoutMs: number;
  readonly signal?: AbortSignal;
  /** For a runner: it ends when this process does. */
  readonly isAttached?: boolean;
  /** Called once for each host: when its status is final, or at the end if we gave up waiting for it. */
  onResult(host: HostRecord, body: Uint8Array): void;
  /** Called for every record, final or not. */
  onStatus?(host: HostRecord): void;
  onOutput?(minion: string, text: Uint8Array): void;
  onNotice(text: string): void;
}

/** As Salt records it. */
export function operatorName(): string {
  if (process.geteuid?.() !== 0) return userInfo().username;
  return process.env.SUDO_USER ? `sudo_${process.env.SUDO_USER}` : "root";
}

type Unsigned<Name extends Operation> = Omit<Params<Name>, "requestId" | "user" | "parent" | "isFirstTry">;
export type JobRequest = (Unsigned<"jobs.submit"> & { readonly body: Uint8Array }) | Unsigned<"jobs.retry">;
export type RunnerRequest = Unsigned<"runners.submit"> & { readonly body: Uint8Array };

const waitingFor = (onNotice: Follower["onNotice"]) => (error: Error) =>
  onNotice(`${error.message} Waiting for it to come back.`);

/** A submission whose answer is lost is made again under the same id, so it is one job. */
export async function submitJob(
  master: MasterClient,
  request: JobRequest | RunnerRequest,
  onNotice: Follower["onNotice"],
): Promise<Submitted> {
  // A token says who its user is, and this host may not have an account for us.
  const user = master.isRemote ? "remote" : operatorName();
  const requestId = crypto.randomUUID();
  const parent = master.parentJid;
  let tries = 0;
  function attempt() {
    // A runner's step waits for the master in any case.
    const signature = { requestId, user, parent, isFirstTry: tries++ === 0 && parent === undefined };
    if (!("body" in request)) return master.call("jobs.retry", { ...request, ...signature });
    const { body, ...params } = request;
    return "target" in params
      ? master.call("jobs.submit", { ...params, ...signature }, { body })
      : master.call("runners.submit", { ...params, ...signature }, { body });
  }
  const { result } = await master.persist(attempt, waitingFor(onNotice));
  for (const warning of result.warnings) onNotice(warning);
  return result;
}

const TICK_MS = 50;

/** A host that runs, or that waits its turn, is waited for however long that takes. */
const isDoubtful = ({ status, wait }: HostRecord): boolean =>
  wait === undefined ? status === "sent" || status === "unreachable" : wait === "link";

/** A Salt minion gives no receipt, and has to be asked with a job of its own. */
const confirmationMs = ({ status, journalId }: HostRecord): number =>
  status === "sent" && journalId === SALT_JOURNAL ? limits.saltConfirmMs : 0;

/** Resolves when every host has had its result, or at once when the signal aborts. */
export async function followJob(master: MasterClient, jid: string, follower: Follower): Promise<void> {
  const { timeoutMs, signal, onResult, onStatus, onOutput, onNotice } = follower;
  const finished: string[] = [];
  const open = new Map<string, { readonly host: HostRecord; readonly doubtfulSince: number | undefined }>();
  const over = Promise.withResolvers<void>();
  let isOver = false;
  let isWatching = false;
  let hasMoreComing = false;
  // Ticks are counted, so that time spent blocked on a pager, or without a master, is held against no host.
  let waitedMs = 0;
  const ticker = setInterval(() => {
    if (!isWatching || hasMoreComing || open.size === 0) return;
    waitedMs += TICK_MS;
    const isOverdue = (host: HostRecord, since: number | undefined) =>
      since !== undefined && waitedMs - since >= timeoutMs + confirmationMs(host);
    if (open.values().every(({ host, doubtfulSince }) => isOverdue(host, doubtfulSince))) over.resolve();
  }, TICK_MS);

  function onItem(item: WatchItem, body: Uint8Array): void {
    isWatching = true;
    if ("output" in item) {
      onOutput?.(item.output, body);
      return;
    }
    hasMoreComing = item.hasMore ?? false;
    for (const host of item.hosts) {
      const since = open.get(host.minion)?.doubtfulSince;
      open.delete(host.minion);
      onStatus?.(host);
      if (isFinal(host)) {
        finished.push(host.minion);
        onResult(host, body);
      } else {
        open.set(host.minion, { host, doubtfulSince: isDoubtful(host) ? (since ?? waitedMs) : undefined });
      }
    }
  }

  async function watch(): Promise<void> {
    if (isOver) return;
    if (follower.isAttached) await master.call("runners.attach", { jid });
    await master.call("jobs.watch", { jid, skip: finished }, { onItem }).finally(() => {
      isWatching = false;
      if (!isOver) open.clear();
    });
  }

  signal?.addEventListener("abort", () => over.resolve());
  master.persist(watch, waitingFor(onNotice)).then(over.resolve, over.reject);
  try {
    await over.promise;
  } finally {
    isOver = true;
    clearInterval(ticker);
    // That is the only way to end a watch.
    if (open.size > 0) master[Symbol.dispose]();
  }
  if (!signal?.aborted) for (const { host } of open.values()) onResult(host, new Uint8Array());
}
