// The events that a finished state sends to the master: its own `fire_event`, or progress under `state_events`.
import type { Context } from "../../declare/context.ts";
import { callFunction } from "../../declare/function.ts";
import { explain } from "../../value/failure.ts";
import { str } from "../../value/repr.ts";
import { type Dict, dict } from "../../value/value.ts";
import type { Chunk } from "../compile/chunks.ts";
import { innerJob } from "./scope.ts";

/** An event that cannot be sent is logged, and changes no result. */
export function sendStateEvent(chunk: Chunk, result: Dict, stateCount: number, context: Context): void {
  const { config, job, site, log } = context;
  const fired = chunk.args.get("fire_event");
  const label = fired === true ? str(result.get("name") ?? chunk.name) : typeof fired === "string" ? fired : "";
  if (!site.master || (label === "" && !config.state_events)) return;
  const tag = label
    ? `salt/state_result/${job.jid}/${config.id}/${label}`
    : `salt/job/${job.jid}/prog/${config.id}/${str(result.get("__run_num__") ?? null)}`;
  try {
    const data = dict({ ret: result, len: label ? undefined : stateCount });
    callFunction({ ...context, job: innerJob(job) }, "event.send", [tag, data]);
  } catch (error) {
    log.warning("A state's event was not sent", { state: chunk.id, cause: explain(error) });
  }
}
