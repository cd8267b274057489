// What a Salt minion reports: returns and events.
import { encode } from "../../../value/codec.ts";
import { dict, isDict, itemsOf, type Value } from "../../../value/value.ts";
import { encodedField } from "../../../wire/checked.ts";
import type { Outcome } from "../../../wire/messages.ts";
import { field, neededText, textField } from "../fields.ts";
import { ofMinion } from "../request.ts";

/** A job of several functions has a list or a mapping of each. */
const eachOf = (value: Value | undefined): readonly (Value | undefined)[] =>
  isDict(value) ? [...value.values()] : (itemsOf(value) ?? [value]);

function outcomeIn(load: Uint8Array): Outcome {
  const failure = eachOf(field(load, "retcode")).find((code) => code !== 0 && code !== undefined && code !== null);
  const retcode = failure === undefined ? 0 : Number.isSafeInteger(failure) ? Number(failure) : 1;
  const success = eachOf(field(load, "success")).every((each) => each ?? retcode === 0);
  return { status: "returned", cause: "", retcode, success, outputter: textField(load, "out")?.slice(0, 64) };
}

export const _return = ofMinion({
  from: "names",
  isRepeatable: true,
  refusal: null,
  async answer({ load, nonce, session, deliveries, ask }) {
    const jid = neededText(load, "jid");
    const outcome = outcomeIn(load);
    const returned = encodedField(load, "return");
    if (jid !== "req")
      return deliveries.onReturn(session, jid, outcome, returned?.bytes ?? encode(null)).then(() => null);
    // A scheduled job, or `salt-call`.
    const { retcode, success, outputter } = outcome;
    const job = { requestId: nonce, fun: neededText(load, "fun"), user: textField(load, "user") ?? "root" };
    const call = { arg: encodedField(load, "fun_args") ?? [], metadata: encodedField(load, "metadata") };
    await ask("jobs.record", dict({ ...job, ...call, retcode, success, outputter, return: returned }));
    return null;
  },
});

export const _minion_event = ofMinion({
  from: "proves",
  refusal: null,
  async answer({ load, ask }) {
    await ask("events.fire", dict({ tag: neededText(load, "tag"), data: encodedField(load, "data") }));
    return null;
  },
});
