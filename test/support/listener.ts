// An event listener that has stopped reading.
import { type Fleet, until } from "./fleet.ts";

/** A real `state.event`, stopped once the master has it. */
export async function frozenListener(fleet: Fleet) {
  const listener = fleet.background(["runner", "-c", fleet.master.configDir, "state.event", "quiet=True"]);
  await until("the listener to attach", async () => (await fleet.master.status()).queues.event_listeners > 0);
  listener.signal("SIGSTOP");
  return listener;
}

/** Waits for the log line that names the listener, and gives the reason in it. */
export async function dropOf(fleet: Fleet, listener) {
  const line = new RegExp(
    `Dropped a local client. reason=(\\S+) pid=${listener.pid} program=\\S+ operation=events.listen`,
  );
  return (await fleet.master.process.says(line))[1];
}
