// Starting, cancelling and retrying jobs, and the preview of a target.
import * as v from "valibot";
import { callBody, functionsOf, parseCall } from "../../formats/call.ts";
import { splitShellWords } from "../../formats/shell-words.ts";
import { isOrchestration, isStateRun } from "../../formats/state-runs.ts";
import { TARGET_TYPES, type TargetType } from "../../target/index.ts";
import { Failure } from "../../value/failure.ts";
import { count, jid, text } from "../../wire/messages.ts";
import type { Submitted } from "../../wire/operations.ts";
import type { Call } from "../call.ts";
import type { Started } from "./contract.ts";
import { hostsSeen } from "./fleet.ts";
import { dataRoute } from "./requests.ts";

const PREVIEW_HOSTS_MAX = 1000;

const targetFields = { target: v.optional(v.string(), ""), targetType: v.optional(v.picklist(TARGET_TYPES), "glob") };
const requestId = v.optional(v.pipe(text(64), v.nonEmpty()), () => crypto.randomUUID());

function targetOf({ target, targetType }: { target: string; targetType: TargetType }) {
  if (target.trim() === "") throw new Failure("Name a target, such as '*'.");
  return { target: targetType === "list" ? target.split(/[,\s]+/).filter(Boolean) : target.trim(), targetType };
}

export const delivery = ({ session, config }: Call, id: string) => ({
  requestId: id,
  user: session.identity.user,
  timeoutMs: config.timeout * 1000,
});

const started = ({ result }: { result: Submitted }): Started => ({ jid: result.jid, warnings: [...result.warnings] });

export const preview = dataRoute(targetFields, async (request, { master }) => {
  const { minions, warnings } = (await master.call("targets.resolve", targetOf(request))).result;
  const seen = await hostsSeen(master);
  const connected = new Set(seen.filter(({ presence }) => presence === "connected").map(({ id }) => id));
  const hosts = minions.toSorted().map((id) => ({ id, isConnected: connected.has(id) }));
  return {
    hosts: hosts.slice(0, PREVIEW_HOSTS_MAX),
    matched: hosts.length,
    connected: hosts.filter(({ isConnected }) => isConnected).length,
    warnings: [...warnings],
  };
});

function readCommand(command: string, isDryRun: boolean) {
  const [fun, ...words] = splitShellWords(command);
  if (fun === undefined) throw new Failure("Name a function, such as test.ping.");
  if (functionsOf(fun).length > 1) throw new Failure("The dashboard runs one function at a time.");
  const given = parseCall(fun, words, []);
  if (isDryRun) {
    // Many functions take any keyword, and would run for real.
    if (!isStateRun(fun) && !isOrchestration(fun))
      throw new Failure(`${fun} has no dry run. State runs and orchestrations have one.`);
    if ((given.keywords.get("test") ?? true) !== true) throw new Failure("A dry run cannot have another 'test'.");
    given.keywords.set("test", true);
  }
  return { fun, body: callBody(given) };
}

export const run = dataRoute(
  {
    ...targetFields,
    command: v.string(),
    isDryRun: v.optional(v.boolean(), false),
    batch: v.optional(text(255), ""),
    failuresMax: v.optional(v.pipe(count, v.minValue(1))),
    requestId,
  },
  async ({ command, isDryRun, batch: sizes, failuresMax, requestId, ...target }, call) => {
    const { fun, body } = readCommand(command, isDryRun);
    if (!sizes && failuresMax !== undefined) throw new Failure("A limit on failures needs a batch size, such as 10%.");
    const signed = { ...delivery(call, requestId), fun };
    if (/^(?:runner|wheel)\./.test(fun)) {
      if (sizes) throw new Failure(`${fun} runs on the master, so it has no batches.`);
      return started(await call.master.call("runners.submit", signed, { body }));
    }
    const batch = sizes ? { sizes, waitMs: 0, failuresMax } : undefined;
    return started(await call.master.call("jobs.submit", { ...signed, ...targetOf(target), batch }, { body }));
  },
);

export const cancel = dataRoute({ jid }, async (job, { master }) => (await master.call("jobs.cancel", job)).result);

export const retry = dataRoute({ jid, requestId }, async ({ jid, requestId }, call) =>
  started(await call.master.call("jobs.retry", { ...delivery(call, requestId), jid })),
);
