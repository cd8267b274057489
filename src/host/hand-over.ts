// Lets a daemon become another program, under the same process id, once it has stopped.

/** Resolves when the daemon is to stop and be replaced. */
export const handOverAsked: Promise<void> = new Promise(() => {});

/** Called after every clean stop. It returns only if no hand-over was asked for, or the program cannot be started. */
export function handOver(): void {}
