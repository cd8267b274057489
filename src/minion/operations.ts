// What job processes and local commands may ask of the minion. What is not the minion's own goes on to the master.
import { limits } from "../config/limits.ts";
import { bind } from "../declare/bind.ts";
import { setOwnVariable } from "../host/environment.ts";
import { signalName, signalSession } from "../host/processes.ts";
import type { JobTable } from "../jobs/table.ts";
import { arg } from "../value/arg.ts";
import { decodeDict, encode } from "../value/codec.ts";
import { Failure } from "../value/failure.ts";
import { type Dict, dict, type Value } from "../value/value.ts";
import { decodedField, encodedField } from "../wire/checked.ts";
import type { LocalHandler } from "../wire/local-server.ts";
import { forward } from "./forward.ts";
import type { LinkKeeper } from "./link/keeper.ts";
import { type PillarSettings, settingsIn } from "./pillar-settings.ts";
import { OWN } from "./requester.ts";

interface OperationParts {
  readonly table: JobTable;
  readonly keeper: LinkKeeper;
  readonly settings: PillarSettings;
  /** The operations of the minion's duties. */
  readonly further: readonly [string, (request: Dict) => Value | Promise<Value>][];
  setGrains(grains: Dict): void;
  status(): Dict;
}

const jid = arg.string("The job.");
const grainsArgs = { grains: arg.dict("All of the grains.") };
const outputArgs = { jid, pieces: arg.strings("Live text.") };
const signalArgs = { jid, signal: arg.integer("The signal's number.", 1, 64) };

const GAP_MARK = "[some live output was dropped]\n";

/** Later jobs inherit it. None removes a variable. */
function updateEnvironment(variables: Dict): null {
  for (const [name, value] of variables) setOwnVariable(String(name), value === null ? undefined : String(value));
  return null;
}

export function minionHandler({ table, keeper, settings, further, setGrains, status }: OperationParts): LocalHandler {
  let pillar: Uint8Array | undefined;
  let output = { second: 0, pieces: 0 };

  /** Live output gets a fixed share of the link, so that it can crowd out neither returns nor heartbeats. */
  function sendOutput({ jid, pieces }: { jid: string; pieces: readonly string[] }): null {
    const second = Math.floor(performance.now() / 1000);
    if (second !== output.second) output = { second, pieces: 0 };
    for (const piece of pieces) {
      if (output.pieces++ > limits.outputPiecesPerSecond) break;
      const text = output.pieces > limits.outputPiecesPerSecond ? GAP_MARK : piece;
      if (table.jobs.get(jid)?.order?.follow) void keeper.live?.send({ type: "output", jid }, Buffer.from(text));
    }
    return null;
  }

  const running = (): Value =>
    [...table.jobs.values()].flatMap(({ jid, order, call, running }) => {
      const field = (key: string) => encodedField(call, key);
      if (!order || !running) return [];
      const { fun, user } = order;
      const targeted = { tgt: field("tgt") ?? "", tgt_type: field("tgt_type") };
      const returned = { ret: field("ret") ?? "", schedule: field("schedule") };
      return [dict({ arg: field("arg"), fun, jid, pid: running.pid ?? null, ...returned, ...targeted, user })];
    });

  function signal({ jid, signal }: { jid: string; signal: number }): Value {
    const job = table.jobs.get(jid)?.running;
    const name = signalName(signal);
    if (name === "SIGTERM" || name === "SIGKILL") job?.stop("An operator stopped the job through saltutil.", name);
    else if (job?.pid !== undefined) signalSession(job.pid, signal);
    return job?.pid ?? null;
  }

  async function updateGrains(request: Dict): Promise<Value> {
    setGrains(bind(grainsArgs, [], request).grains);
    // Without a link there is nothing to do, since the next one begins with the grains.
    await keeper.live?.request("grains.update", encode(request)).catch(() => {});
    return null;
  }

  const own = new Map<string, (request: Dict) => Value | Promise<Value>>([
    [`${OWN}environ`, updateEnvironment],
    [`${OWN}grains`, updateGrains],
    [`${OWN}output`, (request) => sendOutput(bind(outputArgs, [], request))],
    [`${OWN}running`, running],
    [`${OWN}signal`, (request) => signal(bind(signalArgs, [], request))],
    [
      `${OWN}settings`,
      (request) => {
        settings.update(request);
        return null;
      },
    ],
    ...further.map(([name, answer]) => [`${OWN}${name}`, answer] as const),
  ]);

  return async ({ operation, body }) => {
    if (operation === "ping") return {};
    if (operation === "status") return { body: encode(status()) };
    if (operation === `${OWN}pillar`) return { body: pillar };
    const answer = own.get(operation);
    if (answer) return { body: encode(await answer(decodeDict(body))) };
    if (operation.startsWith(OWN)) throw new Failure(`The minion has no operation '${operation}'.`);
    const reply = await forward(keeper, operation, body);
    if (operation === "pillar.refresh") {
      pillar = reply.body;
      settings.update(settingsIn((name) => decodedField(reply.body, name)));
    }
    return reply;
  };
}
