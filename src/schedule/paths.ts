// Where a daemon's schedule is kept, and where its scheduler is reached.
import { join } from "node:path";

/** It holds nothing else, so the daemon that watches it wakes only for edits. */
export const editsFolder = (dataDir: string): string => join(dataDir, "schedule");
export const editsFile = (dataDir: string): string => join(editsFolder(dataDir), "edits");
export const progressFile = (dataDir: string): string => join(dataDir, "schedule-progress");

/** A minion's scheduler answers on the minion's socket. The master's has a socket of its own. */
export const schedulerSockDir = (role: "master" | "minion", sockDir: string): string =>
  role === "master" ? join(sockDir, "schedule") : sockDir;
