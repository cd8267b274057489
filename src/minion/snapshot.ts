// Keeps a job on one snapshot when its minion changes master. The job goes on only if the new master gives the answers
// that the job has had so far, so that all of it might have come from there.
import { Failure } from "../value/failure.ts";
import type { Origin } from "../wire/messages.ts";

/** Without an origin, it is from a minion that is older than the job's program. */
export interface Answered {
  readonly body: Uint8Array;
  readonly origin: Origin | undefined;
}

interface Exchange {
  readonly operation: string;
  readonly request: Uint8Array;
  readonly answer: Uint8Array;
  readonly origin: Origin;
}

/** No master could be asked, for as long as the job would wait. */
export class MasterAbsent extends Failure {}

type Ask = (operation: string, request: Uint8Array) => Answered;

const NOTHING_ASKED = Uint8Array.of(0x80);
/** File content is not among them: it is checked against its hash, whoever sends it. */
const PARTS = new Set([
  "files.environments",
  "files.find",
  "files.list",
  "config.state",
  "pillar.compile",
  "pillar.refresh",
]);

export class Snapshot {
  private readonly exchanges: Exchange[] = [];
  /** The master that is known to agree with them all. */
  private master: string | undefined;
  private readonly refusals = new Map<string, Failure>();

  constructor(private readonly askMaster: Ask) {}

  ask(operation: string, request: Uint8Array): Uint8Array {
    if (operation === "files.read") return this.read(request);
    for (;;) {
      const { body, origin } = this.askMaster(operation, request);
      if (!origin || !PARTS.has(operation)) return body;
      this.master ??= origin.name;
      if (origin.name !== this.master && !this.follow(origin)) continue;
      this.exchanges.push({ operation, request, answer: body, origin });
      return body;
    }
  }

  /** A file that seems to have changed may be another master's. */
  private read(request: Uint8Array): Uint8Array {
    try {
      return this.askMaster("files.read", request).body;
    } catch (error) {
      if (error instanceof Failure && !(error instanceof MasterAbsent)) this.ask("files.environments", NOTHING_ASKED);
      throw error;
    }
  }

  /** False if the master has changed again meanwhile. It throws if the new one disagrees. */
  private follow(next: Origin): boolean {
    const { differenceIn }: typeof import("./snapshot-difference.ts") = require("./snapshot-difference.ts");
    const refusal = this.refusals.get(next.name);
    if (refusal) throw refusal;
    for (const { operation, request, answer, origin } of this.exchanges) {
      const isPillar = operation.startsWith("pillar.");
      // Equal trees may compile differently each time, as with a time or a random number.
      if (isPillar && next.pillarTree !== "" && next.pillarTree === origin.pillarTree) continue;
      const again = this.askMaster(isPillar ? "pillar.compile" : operation, request);
      if (again.origin?.name !== next.name) return false;
      const difference = differenceIn(operation, request, answer, again.body);
      if (difference === undefined) continue;
      const failure = new Failure(
        `The minion moved from the master ${this.master} to ${next.name} during this job, and ${difference} differs ` +
          "between them. Make their trees equal, and run it again. 'saltbox status' compares them.",
      );
      this.refusals.set(next.name, failure);
      throw failure;
    }
    this.master = next.name;
    return true;
  }
}
