// A Salt minion's returns. Each is stored before it is answered.

import type { StoredJob } from "../../../store/records.ts";
import { Encoded, encode } from "../../../value/codec.ts";
import { dict } from "../../../value/value.ts";
import { bodyFault, encodedField } from "../../../wire/checked.ts";
import { countSaltStates } from "../../jobs/salt-counts.ts";
import { field, neededText, Refused, textField } from "../fields.ts";
import { reportIn } from "../outcome.ts";
import { patiently } from "../patiently.ts";
import { type NamedRequest, ofMinion } from "../request.ts";

type Report = ReturnType<typeof reportIn>;

/** The jid of `salt-call`, of start-up states and of most scheduled jobs. */
const OWN = "req";
/** The jid of a schedule with `return_job: nocache`. */
const UNRECORDED = "nocache";
/** The master's questions have jids that start with 0. */
const DATED_JID = /^[1-9]\d{19}(?:_\d{1,10})?$/;

const nameIn = (load: Uint8Array, key: string) => textField(load, key)?.slice(0, 255);

function callIn(load: Uint8Array) {
  const part = (key: string) => (bodyFault(load) === undefined ? encodedField(load, key) : undefined);
  return {
    fun: nameIn(load, "fun") ?? "",
    schedule: nameIn(load, "schedule"),
    arg: part("fun_args") ?? [],
    metadata: part("metadata"),
  };
}

/** The same for each try. A minion makes a new nonce for each, so that is the last resort. */
function requestIdOf({ load, nonce }: NamedRequest, jid: string): string {
  const stamp = textField(load, "_stamp");
  if (jid !== OWN) return jid;
  return stamp === undefined ? nonce : `${stamp.slice(0, 32)} ${Number(field(load, "pid") ?? 0)}`;
}

/** For a job that this master did not send. */
async function record(request: NamedRequest, jid: string, { outcome, body }: Report): Promise<void> {
  const { load, session, core, ask } = request;
  const { retcode, success, outputter } = outcome;
  const job = { requestId: requestIdOf(request, jid), user: nameIn(load, "user") ?? "root", ...callIn(load) };
  const run = { job: { fun: job.fun }, call: encode(dict({ arg: job.arg })) } as StoredJob;
  const states = await countSaltStates(core.workers.files, session.id, run, body, retcode);
  const result = { retcode, success, outputter, states: states && dict({ ...states }), return: new Encoded(body) };
  await patiently(async () => {
    // Then it is the repeat of a return that has been stored.
    if (jid !== OWN && (await core.store.job(jid))) return;
    await ask("jobs.record", dict({ ...job, ...result }));
  }, session.ended.signal);
}

async function announce(
  { load, session: { id }, core, copies }: NamedRequest,
  { outcome, body }: Report,
): Promise<void> {
  if (!(await copies.isFirst(id, [UNRECORDED, textField(load, "_stamp"), body]))) return;
  const { arg, ...call } = callIn(load);
  const { retcode, success } = outcome;
  const returned = body.length > core.config.max_event_size ? "VALUE_TRIMMED" : new Encoded(body);
  const fields = () => ({
    cmd: "_return",
    id,
    jid: UNRECORDED,
    ...call,
    fun_args: arg,
    retcode,
    success,
    return: returned,
  });
  return core.events.fire({ tag: `salt/job/${UNRECORDED}/ret/${id}`, fields, minion: id });
}

async function renewPillar({ session: { id }, core, environments, ask }: NamedRequest): Promise<void> {
  const [own, grains] = [environments.of(id), core.roster.record(id)?.grains];
  if (grains && (own?.saltenv ?? own?.pillarenv))
    await ask("pillar.refresh", dict({ ...own, grains: new Encoded(grains) }));
}

export const _return = ofMinion({
  from: "names",
  repeat: "harmless",
  isUnchecked: true,
  refusal: null,
  async answer(request) {
    const { load, nonce, time, session, core, deliveries, environments } = request;
    // A repeat goes on all the same: it changes nothing, unless the first could not be stored.
    const age = session.nonces.note(nonce, time);
    if (age === "repeat") request.refuse(new Refused("it has come before"));
    const jid = neededText(load, "jid");
    const report = reportIn(load, request.returned);
    const open = core.board.jobs.get(jid);
    if (open && !open.hosts.has(session.id)) throw new Refused(`it is no target of job ${jid}`);
    if (jid === UNRECORDED && age !== "new") return null;
    const isAnswer = open && environments.takeAnswer(session.id, open.job.requestId, report.body);
    if (jid === UNRECORDED) await announce(request, report);
    // A schedule that has a returner makes its own jid, and so did the Salt master before this one.
    else if (jid === OWN || (!open && DATED_JID.test(jid))) await record(request, jid, report);
    else if (/^\d{20}$/.test(jid)) await deliveries.onReturn(session, jid, report.outcome, report.body);
    else throw new Refused("its jid is malformed");
    // A probe's return drops the standing pillar, which would then be compiled again in no environment.
    if (isAnswer || (jid.startsWith("0") && textField(load, "fun") === "grains.items")) await renewPillar(request);
    return null;
  },
});
