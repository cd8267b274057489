// An operator's connection to the master, for states, functions and templates, which are synchronous.
import { limits } from "../config/limits.ts";
import { runBlocking } from "../host/blocking.ts";
import type { HostRecord } from "../store/records.ts";
import { BlockingClient, connectBlocking } from "./blocking-client.ts";
import { followJob, type JobRequest, type RunnerRequest, submitJob } from "./follow-job.ts";
import { Unavailable } from "./local.ts";
import type { Answered } from "./local-client.ts";
import { MasterClient } from "./master-client.ts";
import type { Operation, Params, Results } from "./operations.ts";

const RETRY_MS = 100;

export interface HostAnswer {
  readonly host: HostRecord;
  readonly body: Uint8Array;
}

export interface JobAnswers {
  /** Undefined when no host matched. */
  readonly jid: string | undefined;
  readonly hosts: readonly HostAnswer[];
  readonly notices: readonly string[];
}

export class BlockingMaster {
  private readonly client = new BlockingClient("master", () => connectBlocking("master", this.sockDir));

  /** `parentJid` is the master's job that this client works for. Such a master was there, and is waited for. */
  constructor(
    readonly sockDir: string,
    readonly parentJid?: string,
  ) {}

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
  runJobs(...requests: readonly (JobRequest | RunnerRequest)[]): JobAnswers[] {
    return runBlocking("jobs", { sockDir: this.sockDir, parentJid: this.parentJid, requests }, limits.openJobMsMax);
  }
}

interface JobsTask {
  readonly sockDir: string;
  readonly parentJid: string | undefined;
  readonly requests: readonly (JobRequest | RunnerRequest)[];
}

/** The other side of `runJobs`, in a process that can wait asynchronously. */
export const runJobsTask = ({ sockDir, parentJid, requests }: JobsTask): Promise<JobAnswers[]> =>
  Promise.all(
    requests.map(async (request) => {
      using master = new MasterClient(sockDir, parentJid);
      const hosts: HostAnswer[] = [];
      const notices: string[] = [];
      const onNotice = (text: string) => void notices.push(text);
      const { jid } = await submitJob(master, request, onNotice);
      const timeoutMs = "timeoutMs" in request ? request.timeoutMs : Number.POSITIVE_INFINITY;
      const onResult = (host: HostRecord, body: Uint8Array) => void hosts.push({ host, body });
      if (jid !== undefined) await followJob(master, jid, { timeoutMs, onNotice, onResult });
      return { jid, hosts, notices };
    }),
  );
