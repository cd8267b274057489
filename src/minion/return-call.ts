// Gives the return of `saltbox call` to its returners, once it has been printed and recorded.
import type { Context } from "../declare/context.ts";
import { toArgList } from "../formats/call.ts";
import { encodeReturn } from "../jobs/perform.ts";
import type { Call, Executed } from "../modules/execute.ts";
import { launchReturner } from "../returners/launch.ts";
import { knownReturners } from "../returners/names.ts";
import { pillarOrNone } from "../returners/settings.ts";
import { encode } from "../value/codec.ts";
import { dict, type Value } from "../value/value.ts";

export async function returnCall(
  named: readonly string[],
  call: Call,
  metadata: Value | undefined,
  executed: Executed,
  context: Context,
): Promise<void> {
  const { config, grains, job, log } = context;
  const names = knownReturners(named, job.jid, log);
  if (names.length === 0) return;
  const delivery = {
    ...encodeReturn(executed),
    jid: job.jid,
    fun: call.fun,
    names,
    call: encode(dict({ arg: toArgList({ ...call, positional: [...call.positional] }), metadata })),
    grains,
    pillar: pillarOrNone(() => context.pillar(), log),
  };
  await Promise.all(names.map((name) => launchReturner(name, delivery, config, log)));
}
