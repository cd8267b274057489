// Jobs and runners that a Salt minion publishes, as far as `peer` and `peer_run` allow.
import { limits } from "../../../config/limits.ts";
import { decode, decodeDict, Encoded } from "../../../value/codec.ts";
import { type Dict, dict, type Value } from "../../../value/value.ts";
import { encodedField } from "../../../wire/checked.ts";
import { field, isFilled, neededText, Refused, targetIn, textField } from "../fields.ts";
import { encodedEntries } from "../packing.ts";
import { type NamedRequest, ofMinion } from "../request.ts";

/** Undefined if it is refused, which the gate has logged, or has no target. */
async function start({ load, nonce, ask }: NamedRequest, operation: string, further = {}): Promise<Value | undefined> {
  const fun = neededText(load, "fun");
  const noParse = isFilled(load, "no_parse") ? field(load, "no_parse") : undefined;
  const arg = new Encoded(await ask("arguments.type", dict({ fun, given: encodedField(load, "arg"), noParse })));
  return decodeDict(await ask(operation, dict({ requestId: nonce, from: "", fun, arg, ...further }))).get("jid");
}

async function hostsOf({ ask }: NamedRequest, jid: Value): Promise<[id: Value, host: Uint8Array][]> {
  return Array.from(encodedEntries(await ask("peers.returns", dict({ jid }))), ([id, host]) => [decode(id), host]);
}

export const minion_pub = ofMinion({
  from: "proves",
  refusal: dict(),
  async answer(request) {
    const { load } = request;
    const jid = await start(request, "peers.publish", { ...targetIn(load), ret: textField(load, "ret") ?? "" });
    return jid === undefined ? dict() : dict({ jid, minions: (await hostsOf(request, jid)).map(([id]) => id) });
  },
});

export const pub_ret = ofMinion({
  from: "proves",
  repeat: "harmless",
  isOnlyAsking: true,
  refusal: dict(),
  async answer(request) {
    const returns: Dict = new Map();
    for (const [id, host] of await hostsOf(request, neededText(request.load, "jid"))) {
      const ret = encodedField(host, "ret");
      if (ret) returns.set(id, dict({ ret, out: textField(host, "out") }));
    }
    return returns;
  },
});

export const minion_runner = ofMinion({
  from: "proves",
  isOnlyAsking: true,
  refusal: dict(),
  async answer(request) {
    const jid = await start(request, "peers.run");
    if (jid === undefined) return dict();
    const giveUpAt = performance.now() + limits.saltRunnerMsMax;
    const isOver = async () => decode(await request.ask("peers.wait", dict({ jid, waitMs: limits.saltRunnerMsMax })));
    while (!(await isOver()) && performance.now() < giveUpAt);
    const [[, host] = []] = await hostsOf(request, jid);
    if (!host) throw new Refused(`job ${jid} is gone`);
    return encodedField(host, "ret") ?? `The runner has not returned. Job ${jid} is '${textField(host, "status")}'.`;
  },
});
