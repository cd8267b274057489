// SIGHUP, which ends a process that is not listening for it. A daemon listens before it can act on one.

let action: (() => void) | undefined;
let isWaiting = false;

export function holdHangUps(): void {
  process.on("SIGHUP", () => {
    isWaiting = action === undefined;
    action?.();
  });
}

/** It is called at once for a signal that was held. Undefined holds them again. */
export function onHangUp(next: (() => void) | undefined): void {
  action = next;
  if (isWaiting) action?.();
  isWaiting = false;
}
