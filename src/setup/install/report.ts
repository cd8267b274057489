// Asks the daemon that was installed how it is doing.
import { decodeDict } from "../../value/codec.ts";
import { Failure } from "../../value/failure.ts";
import { str } from "../../value/repr.ts";
import { type Dict, isDict } from "../../value/value.ts";
import { LocalClient } from "../../wire/local-client.ts";
import type { Role } from "./layout.ts";

const POLL_MS = 100;
/** How the minion words a `KeyPending`. */
const PENDING = "Waiting for the master to accept";

/** Undefined if the daemon does not answer. */
export async function askStatus(role: Role, sockDir: string): Promise<Dict | undefined> {
  try {
    using daemon = await LocalClient.connect(role, sockDir);
    return decodeDict((await daemon.call("status", undefined)).body);
  } catch (error) {
    if (error instanceof Failure) return undefined;
    throw error;
  }
}

export interface LinkReport {
  readonly state: "connected" | "pending" | "trouble";
  readonly text: string;
}

export async function linkReport(sockDir: string): Promise<LinkReport> {
  const status = await askStatus("minion", sockDir);
  const link = status?.get("link");
  if (!status || !isDict(link)) return { state: "trouble", text: "The minion does not answer on its socket." };
  if (link.get("connected") === true) {
    const [id, master] = [status.get("id"), link.get("master")].map((value) => str(value ?? null));
    return { state: "connected", text: `The minion ${id} is connected to the master at ${master}.` };
  }
  const text = str(link.get("trouble") ?? null);
  return { state: text.startsWith(PENDING) ? "pending" : "trouble", text };
}

/** Ends as soon as the minion is connected, or waits only for a person to accept its key. */
export async function awaitLink(sockDir: string, patienceMs: number): Promise<LinkReport> {
  for (const deadline = performance.now() + patienceMs; ; await Bun.sleep(POLL_MS)) {
    const report = await linkReport(sockDir);
    if (report.state !== "trouble" || performance.now() >= deadline) return report;
  }
}
