// Clients of the master's socket that act with a limited user's token.
import { existsSync, readFileSync } from "node:fs";
import { dirname } from "node:path";
import { decode, encode } from "../../src/value/codec.ts";
import { dict } from "../../src/value/value.ts";
import { followJob, submitJob } from "../../src/wire/follow-job.ts";
import { MasterClient } from "../../src/wire/master-client.ts";
import { until } from "../support/fleet.ts";

export const clientOf = (fleet, credential?) =>
  new MasterClient(dirname(fleet.master.socketPath), undefined, credential);

/** The user must have an entry under `external_auth: file`. */
export async function logIn(fleet, user, more = {}) {
  using owner = clientOf(fleet);
  return (await owner.call("access.open", { eauth: "file", user, groups: [], kind: "session", ...more })).result;
}

export const clientFor = async (fleet, user, more = {}) =>
  clientOf(fleet, { token: (await logIn(fleet, user, more)).token });

/** Runs a job, and gives its jid and each host's return. A `target` of undefined is the master. */
export async function runAs(client, target, fun, arg = [], targetType = "glob") {
  const targeted = target === undefined ? {} : { target, targetType, timeoutMs: 5000 };
  const { jid } = await submitJob(client, { ...targeted, fun, body: encode(dict({ arg })) }, () => {});
  const returns = {};
  const onResult = ({ minion }, body) => (returns[minion] = body.length > 0 ? decode(body) : undefined);
  if (jid) await followJob(client, jid, { timeoutMs: 5000, onResult, onNotice() {} });
  return { jid, returns };
}

/** How a request ended: `allowed`, the kind of its denial, or another failure's message. */
export const refusal = (work) =>
  work.then(
    () => "allowed",
    (error) => error.kind ?? error.message,
  );

export const auditPath = (fleet) => `${fleet.master.root}/var/log/saltbox/audit.log`;

export const entriesIn = (path) =>
  (existsSync(path) ? readFileSync(path, "utf8") : "")
    .split("\n")
    .slice(0, -1)
    .map((line) => JSON.parse(line));

/** Waits for an entry with these fields. */
export const audited = (path, fields) =>
  until(
    () => `${JSON.stringify(fields)} in ${JSON.stringify(entriesIn(path), null, 1)}`,
    () => entriesIn(path).find((entry) => Bun.deepMatch(fields, entry)),
    10_000,
  );
