// What is shown for one host of a job: its return, or why there is none.
import { partsOfTag } from "../formats/state-tag.ts";
import { type HostRecord, MASTER_HOST, type Status } from "../store/records.ts";
import { decode } from "../value/codec.ts";
import { str } from "../value/repr.ts";
import { asDict, isDict, type Value } from "../value/value.ts";

/** Scripts written for Salt look for the first two. */
const LABELS: Readonly<Record<Exclude<Status, "returned">, string>> = {
  offline: "Not connected",
  sent: "No response",
  unreachable: "Not connected",
  queued: "Queued",
  running: "Running",
  died: "Died",
  cancelled: "Cancelled",
  expired: "Expired",
  skipped: "Skipped",
};

const STATES_NAMED_MAX = 20;

export const hostValue = (jid: string, host: HostRecord, body: Uint8Array): Value =>
  host.status === "returned" && body.length > 0 ? decode(body) : noReturnText(jid, host, body);

function noReturnText(jid: string, { minion, status, wait, cause }: HostRecord, body: Uint8Array): string {
  if (status === "returned") return "Minion did not return. [Expired] Its return has been removed from the store.";
  const later = `See: saltbox runner jobs.status ${jid}`;
  const notes: Partial<Record<Status, string>> = {
    sent: `It has not confirmed the job, and may yet run it. ${later}`,
    unreachable: `The job was sent before that, and its outcome will be collected when the host is back. ${later}`,
    queued: `The job is kept for it. ${later}`,
  };
  const headline =
    `${minion === MASTER_HOST ? "Runner" : "Minion"} did not return. [${wait === "link" ? LABELS.offline : LABELS[status]}] ${cause}`.trimEnd();
  return [notes[status] ? `${headline} ${notes[status]}` : headline, ...remainsLines(body)].join("\n");
}

export interface Remains {
  readonly stderr: string;
  /** The end of what the command of a `cmd` function had printed. */
  readonly output: string;
  /** By tag, the result of each state that had finished. */
  readonly states: ReadonlyMap<Value, Value>;
}

/** What a job that was cut off left behind. */
export function remainsOf(body: Uint8Array): Remains {
  const remains = body.length > 0 ? decode(body) : null;
  const field = (name: string) => (isDict(remains) ? remains.get(name) : undefined) ?? "";
  const states = field("states");
  return {
    stderr: str(field("stderr")),
    output: str(field("output")).trimEnd(),
    states: asDict(states),
  };
}

function remainsLines(body: Uint8Array): string[] {
  const { stderr, output, states } = remainsOf(body);
  const named = [...states].slice(-STATES_NAMED_MAX).map(([tag, result]) => {
    const { fun, id } = partsOfTag(str(tag));
    return `    ${fun} ${id}: ${str(isDict(result) ? (result.get("result") ?? null) : null)}`;
  });
  const heading = `It had finished ${states.size} state(s)${states.size > named.length ? `; the last ${named.length}` : ""}:`;
  return [
    ...(states.size > 0 ? [heading, ...named] : []),
    ...quoted("The end of its command's output:", output),
    ...quoted("The end of its stderr:", stderr),
  ];
}

const quoted = (heading: string, text: string): string[] =>
  text === "" ? [] : [heading, ...text.split("\n").map((line) => `    ${line}`)];
