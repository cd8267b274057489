// A time as its distance from now, kept current.
import { Observable, useObserved } from "../data/observable.ts";
import { age, dateAndClock } from "../format.ts";

const TICK_MS = 15_000;

const tick = new Observable(0);
setInterval(() => tick.set(tick.value + 1), TICK_MS);

export function Ago({ at }: { at: number }) {
  useObserved(tick);
  return <time title={dateAndClock(at)}>{age(Date.now() - at)}</time>;
}
