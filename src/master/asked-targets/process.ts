// The worker that matches minions' targets. It takes the nodegroups, then answers until its socket closes.
import { CHILD_FD } from "../../host/child.ts";
import { compileTarget, type DataKind, type Expression, subjectOf, type TargetType } from "../../target/index.ts";
import { decode, decodeDict, encode } from "../../value/codec.ts";
import { explain } from "../../value/failure.ts";
import { type Dict, isDict, type Value } from "../../value/value.ts";
import { BlockingSocket, SocketEnded } from "../../wire/blocking-socket.ts";

export type Read = [kind: DataKind, key: string];
/** The pillar is null when the master does not have it. */
export type Candidate = [id: string, grains: Dict, labels: Dict, pillar: Dict | null];
/** The answer is the ids that match, or without candidates, what the target reads. */
export type Question = [target: Expression, type: TargetType, isPillarExact: boolean, candidates: Candidate[] | null];

const NO_DEADLINE = Number.POSITIVE_INFINITY;

function answer([target, type, isPillarExact, candidates]: Question, nodegroups: Dict): Value {
  const reads = new Map<string, Read>();
  const onRead = (...read: Read) => void reads.set(read.join(), read);
  const matches = compileTarget(target, type, { nodegroups, isPillarExact, onRead });
  if (!candidates) return [...reads.values()];
  return candidates.flatMap(([id, grains, labels, pillar]) => {
    // Taking a missing pillar for an empty one would let `not I@role:db` select a database.
    let lacksPillar = false;
    const readPillar = (): Dict => {
      lacksPillar = !isDict(pillar);
      return pillar ?? new Map();
    };
    return matches(subjectOf(id, grains.set("id", id), readPillar, labels)) && !lacksPillar ? [id] : [];
  });
}

export function serveTargets(): void {
  const socket = new BlockingSocket(CHILD_FD);
  try {
    const nodegroups = decodeDict(socket.receive(NO_DEADLINE).body);
    for (;;) {
      const { body } = socket.receive(NO_DEADLINE);
      let reply: [{ failure?: string }, Uint8Array | undefined];
      try {
        reply = [{}, encode(answer(decode(body) as Question, nodegroups))];
      } catch (error) {
        reply = [{ failure: explain(error) }, undefined];
      }
      socket.send(...reply, NO_DEADLINE);
    }
  } catch (error) {
    if (!(error instanceof SocketEnded)) throw error;
  }
}
