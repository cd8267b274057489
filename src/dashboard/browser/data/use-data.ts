// Keeps a view's data current, and tracks the requests that its buttons make.
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { asFailure, type RequestFailure, type RequestOf, type ResponseOf, type RouteName, request } from "./api.ts";
import { streamCount, type Update, updates } from "./live.ts";

/** The rest after each answer, which leaves a busy master most of its time. */
const REST_MS_MIN = 250;
const REST_TIMES_TAKEN = 4;
const OUTAGE_RETRY_MS = 3000;

export interface Loaded<T> {
  /** Until a new request is answered, this is the answer to the one before, so that a list does not flicker. */
  readonly data?: T | undefined;
  readonly failure?: RequestFailure | undefined;
  readonly isCurrent: boolean;
  readonly refresh: () => void;
}

export function useData<Name extends RouteName>(
  route: Name,
  fields: RequestOf<Name>,
  isStale?: (update: Update, data: ResponseOf<Name> | undefined) => boolean,
): Loaded<ResponseOf<Name>> {
  const key = JSON.stringify([route, fields]);
  const [answer, setAnswer] = useState<{ key?: string; data?: ResponseOf<Name>; failure?: RequestFailure }>({});
  const refresh = useRef(() => {});

  useLayoutEffect(() => {
    let isBusy = false;
    let isDue = false;
    let isOver = false;
    let data: ResponseOf<Name> | undefined;
    const load = async () => {
      isDue = true;
      if (isBusy) return;
      isBusy = true;
      while (isDue && !isOver) {
        isDue = false;
        const startedAt = performance.now();
        let failure: RequestFailure | undefined;
        try {
          data = await request(route, fields);
        } catch (error) {
          failure = asFailure(error);
          if (!failure.isOutage) data = undefined;
        }
        if (!isOver) setAnswer({ key, data, failure });
        const takenMs = performance.now() - startedAt;
        const restMs = Math.min(OUTAGE_RETRY_MS, Math.max(REST_MS_MIN, takenMs * REST_TIMES_TAKEN));
        if (failure?.isOutage) isDue = true;
        await new Promise((resolve) => setTimeout(resolve, failure?.isOutage ? OUTAGE_RETRY_MS : restMs));
      }
      isBusy = false;
    };
    refresh.current = load;
    load();
    const stops = [streamCount.listen(load), updates.listen((update) => isStale?.(update, data) && load())];
    return () => {
      isOver = true;
      for (const stop of stops) stop();
    };
  }, [key]);

  return { ...answer, isCurrent: answer.key === key, refresh: () => refresh.current() };
}

export const changesJobs = ({ jobs, stale }: Update): boolean => jobs.length > 0 || stale.includes("jobs");

export function useAction() {
  const [state, setState] = useState<{ isBusy: boolean; error?: string }>({ isBusy: false });
  const isRunning = useRef(false);
  const perform = async (action: () => Promise<unknown>) => {
    if (isRunning.current) return;
    isRunning.current = true;
    setState({ isBusy: true });
    try {
      await action();
      setState({ isBusy: false });
    } catch (error) {
      setState({ isBusy: false, error: asFailure(error).message });
    }
    isRunning.current = false;
  };
  return { ...state, perform };
}
