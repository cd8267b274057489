// A value that lives outside the components, and redraws those that use it.
import { useLayoutEffect, useState } from "preact/hooks";

export class Observable<T> {
  private readonly listeners = new Set<(value: T) => void>();

  constructor(public value: T) {}

  set(value: T): void {
    this.value = value;
    for (const listener of [...this.listeners]) listener(value);
  }

  /** Returns the way to stop. */
  listen(listener: (value: T) => void): () => void {
    this.listeners.add(listener);
    return () => void this.listeners.delete(listener);
  }
}

export function useObserved<T>(observable: Observable<T>): T {
  const [, redraw] = useState(observable.value);
  useLayoutEffect(() => observable.listen(redraw), [observable]);
  return observable.value;
}
