// An operator's connection to the master, for states, functions and templates, which are synchronous.
import { limits } from "../config/limits.ts";
import { runBlocking } from "../host/blocking.ts";
import { type HostRecord, succeeded } from "../store/records.ts";
import { decode } from "../value/codec.ts";
import { isDict, isTruthy, type Value } from "../value/value.ts";
import { BlockingClient, connectBlocking } from "./blocking-client.ts";
import type { EventWait, Sighting } from "./event-wait.ts";
import { followJob, type JobRequest, type RunnerRequest, submitJob } from "./follow-job.ts";
import { NO_BODY } from "./frame.ts";
import { Unavailable } from "./local.ts";
import type { Answered } from "./local-client.ts";
import { MasterClient } from "./master-client.ts";
import type { Operation, Params, Results } from "./operations.ts";

const RETRY_MS = 100;

/** Which returns to hand over: every one, those that fit `stepReturnsBytesMax`, or of those the state runs with news. */
type Keeping = "all" | "fitting" | "changes";

export interface JobsRequest {
  readonly keeping: Keeping;
  readonly requests: readonly (JobRequest | RunnerRequest)[];
}

export interface HostAnswer {
  readonly host: HostRecord;
  readonly body: Uint8Array;
  /** Why the body is empty although the host returned. The return is in the store. */
  readonly omitted?: "unchanged" | "large";
  /** Its link was lost at some time after the job was sent. */
  readonly wasAway: boolean;
}

export interface JobAnswers {
  /** Undefined when no host matched. */
  readonly jid: string | undefined;
  readonly hosts: readonly HostAnswer[];
  readonly notices: readonly string[];
}

export class BlockingMaster {
  private readonly client: BlockingClient;

  /** `parentJid` is the master's job that this client works for. Such a master was there, and is waited for. */
  constructor(
    readonly sockDir: string,
    readonly parentJid?: string,
  ) {
    this.client = new BlockingClient("master", () => connectBlocking("master", sockDir), { job: parentJid });
  }

  /** One try. */
  ask<Name extends Operation>(operation: Name, params: Params<Name>, body?: Uint8Array, waitMs = limits.requestMsMax) {
    return this.client.ask(operation, params, body, waitMs) as Answered<Results[Name]>;
  }

  /** For an operation that is safe to repeat: it rides out a restart of the master. */
  call<Name extends Operation>(operation: Name, params: Params<Name>, body?: Uint8Array): Answered<Results[Name]> {
    const giveUpAt = performance.now() + (this.parentJid === undefined ? 0 : limits.masterReturnMsMax);
    for (; ; Bun.sleepSync(RETRY_MS)) {
      try {
        return this.ask(operation, params, body);
      } catch (error) {
        if (!(error instanceof Unavailable) || performance.now() >= giveUpAt) throw error;
      }
    }
  }

  /** Runs jobs side by side, and waits for each as `saltbox run` does. */
  runJobs(...requests: JobsRequest["requests"]): JobAnswers[] {
    return this.runJobsKeeping("all", requests);
  }

  runJobsKeeping(keeping: Keeping, requests: JobsRequest["requests"]): JobAnswers[] {
    const { sockDir, parentJid } = this;
    return runBlocking("jobs", { sockDir, parentJid, keeping, requests }, limits.openJobMsMax);
  }

  /** Gives what was seen, once that is all of it or the time is up. */
  awaitEvents(wait: EventWait): Sighting[] {
    return runBlocking("events", { sockDir: this.sockDir, parentJid: this.parentJid, wait }, wait.timeoutMs);
  }
}

interface JobsTask extends JobsRequest {
  readonly sockDir: string;
  readonly parentJid: string | undefined;
}

/** The other side of `runJobs`, in a process that can wait asynchronously. */
export const runJobsTask = ({ sockDir, parentJid, keeping, requests }: JobsTask): Promise<JobAnswers[]> =>
  Promise.all(
    requests.map(async (request) => {
      using master = new MasterClient(sockDir, parentJid);
      const hosts: HostAnswer[] = [];
      const notices: string[] = [];
      const away = new Set<string>();
      const keep = keeper(keeping);
      const onNotice = (text: string) => void notices.push(text);
      const { jid } = await submitJob(master, request, onNotice);
      if (jid === undefined) return { jid, hosts, notices };
      await followJob(master, jid, {
        timeoutMs: "timeoutMs" in request ? request.timeoutMs : Number.POSITIVE_INFINITY,
        onNotice,
        onStatus: ({ minion, status }) => status === "unreachable" && away.add(minion),
        onResult: (host, body) => hosts.push({ host, wasAway: away.has(host.minion), ...keep(host, body) }),
      });
      return { jid, hosts, notices };
    }),
  );

function keeper(keeping: Keeping): (host: HostRecord, body: Uint8Array) => Pick<HostAnswer, "body" | "omitted"> {
  let bytesLeft = keeping === "all" ? Number.POSITIVE_INFINITY : limits.stepReturnsBytesMax;
  return (host, body) => {
    if (host.status !== "returned") return { body };
    if (keeping === "changes" && succeeded(host) && isUnchangedRun(body))
      return { body: NO_BODY, omitted: "unchanged" };
    if (body.length > Math.max(bytesLeft, limits.stepSmallReturnBytes)) return { body: NO_BODY, omitted: "large" };
    bytesLeft -= body.length;
    return { body };
  };
}

function isUnchangedRun(body: Uint8Array): boolean {
  const results = body.length > 0 ? decode(body) : null;
  const isClean = (state: Value) => isDict(state) && state.get("result") === true && !isTruthy(state.get("changes"));
  return isDict(results) && results.values().every(isClean);
}
