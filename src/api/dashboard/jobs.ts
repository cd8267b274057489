// The list of jobs, one job, and one host's part in it.
import * as v from "valibot";
import { limits } from "../../config/limits.ts";
import { fromArgList } from "../../formats/call.ts";
import { dumpJson } from "../../formats/json.ts";
import { quoteShellWord } from "../../formats/shell-words.ts";
import { isOrchestration } from "../../formats/state-runs.ts";
import { hasOpen, MASTER_HOST, noSuchJob, ORIGIN_KINDS } from "../../store/records.ts";
import { decode } from "../../value/codec.ts";
import { str } from "../../value/repr.ts";
import type { Value } from "../../value/value.ts";
import type { JobOverview } from "../../wire/fleet-operations.ts";
import { remainsOf } from "../../wire/host-result.ts";
import type { MasterClient } from "../../wire/master-client.ts";
import { jid } from "../../wire/messages.ts";
import { HttpFailure } from "../route.ts";
import type { HostReturn, Job, JobHost, JobNode, Step } from "./contract.ts";
import { dataRoute, hostId, queryNumber, search } from "./requests.ts";
import { namesIn, resultsIn, shownStates } from "./states.ts";
import { cutText, valueText } from "./texts.ts";

const ARGS_LENGTH_MAX = 300;
const STEP_COMMENT_LENGTH_MAX = 2000;

const wordOf = (value: Value): string =>
  quoteShellWord(typeof value === "string" ? value : dumpJson(value, { alwaysValid: true }));

function argsText(argList: Uint8Array | undefined): string {
  if (!argList) return "…";
  const { positional, keywords } = fromArgList(decode(argList));
  const named = Array.from(keywords, ([name, value]) => `${str(name)}=${wordOf(value)}`);
  const { text, isCut } = cutText([...positional.map(wordOf), ...named].join(" "), ARGS_LENGTH_MAX);
  return isCut ? `${text}…` : text;
}

export const shownJob = ({ argList, ...job }: JobOverview): Job => ({
  ...job,
  args: argsText(argList),
  isOpen: hasOpen(job.counts),
});

export const jobs = dataRoute(
  {
    before: v.optional(jid),
    limit: queryNumber(1, 200, 50),
    search,
    host: v.optional(hostId),
    status: v.optional(v.picklist(["open", "failed", "ok"])),
    origin: v.optional(v.picklist([...ORIGIN_KINDS, "user"])),
  },
  async (query, { master }) => {
    const { result } = await master.call("fleet.jobs", { ...query, search: query.search?.trim() || undefined });
    return { jobs: result.jobs.map(shownJob), next: result.next };
  },
);

export const job = dataRoute({ jid }, async ({ jid }, { master }) => {
  const { result, body } = await master.call("fleet.job", { jid });
  if (!result) throw new HttpFailure(404, noSuchJob(jid).message);
  const { haltCause, batchSizes, isTreeCut, descendants, step } = result;
  const byParent = Map.groupBy(descendants.toReversed(), ({ parent }) => parent);
  const nodeOf = (each: JobOverview): JobNode => ({
    ...shownJob(each),
    children: byParent.get(each.jid)?.map(nodeOf) ?? [],
  });
  const root = nodeOf(result.job);
  const hosts: JobHost[] = JSON.parse(new TextDecoder().decode(body));
  return {
    ...root,
    hosts: hosts.sort((a, b) => (a.id < b.id ? -1 : 1)),
    haltCause,
    batchSizes: batchSizes && [...batchSizes],
    steps: isOrchestration(root.fun) ? await stepsOf(master, root, step) : [],
    isTreeCut,
  };
});

async function stepsOf(master: MasterClient, root: JobNode, current: string | undefined): Promise<Step[]> {
  if (root.isOpen) {
    const jids = root.children.filter(({ isOpen }) => isOpen).map((child) => child.jid);
    return current === undefined ? [] : [{ ...namesIn(current), result: "running", comment: "", jids }];
  }
  const { results = [] } = await returnOf(master, root.jid, MASTER_HOST);
  return results.map(({ id, fun, result, comment, durationMs, jid }) => ({
    id,
    fun,
    result,
    comment: comment.text.slice(0, STEP_COMMENT_LENGTH_MAX),
    durationMs,
    jids: jid === undefined ? [] : [jid],
  }));
}

function contentOf(fun: string, hasReturned: boolean, body: Uint8Array): Partial<HostReturn> {
  if (body.length === 0) return {};
  if (hasReturned) {
    const value = decode(body);
    const results = resultsIn(value, isOrchestration(fun));
    return results ? shownStates(results) : { value: valueText(value) };
  }
  const { states, output, stderr } = remainsOf(body);
  return {
    ...(states.size > 0 && shownStates(new Map(states))),
    output: output ? cutText(output) : undefined,
    stderr: stderr ? cutText(stderr) : undefined,
  };
}

async function returnOf(master: MasterClient, jid: string, minion: string): Promise<HostReturn> {
  const { result, body } = await master.call("fleet.return", { jid, host: minion });
  if (!result) throw new HttpFailure(404, `There is no job ${jid} on ${minion}.`);
  const { job, standing, bytes } = result;
  const { status, retcode, startedAt, changedAt } = result.host;
  const tooLarge = `It has ${bytes} bytes, too many to show. See: saltbox runner jobs.lookup_jid ${jid}`;
  return {
    ...standing,
    job: shownJob(job),
    retcode,
    startedAt,
    changedAt,
    resultsLeftOut: 0,
    ...(bytes > limits.shownReturnBytesMax
      ? { value: { text: tooLarge, isCut: true } }
      : contentOf(job.fun, status === "returned", body)),
  };
}

export const hostReturn = dataRoute({ jid, host: hostId }, ({ jid, host }, { master }) => returnOf(master, jid, host));
