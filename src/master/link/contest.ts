// Decides whether a daemon's new link may take the place of another with the same key. The one that still answers keeps it.
import { limits } from "../../config/limits.ts";
import { SALT_JOURNAL } from "../../store/records.ts";
import { CLONE_REFUSAL, CLONE_REMEDY, type Hello } from "../../wire/messages.ts";
import { hostFields, type Whereabouts } from "./clones.ts";
import type { Session, SessionParts } from "./session.ts";

const whereabouts = ({ connection }: Session, hello: Hello | undefined): Whereabouts => ({
  address: connection.address,
  name: hello?.host?.name,
  mark: hello?.host?.mark,
});

const hostText = ({ address, name }: Whereabouts): string => (name ? `${name} at ${address}` : address);

/** `settle` gets the reason for a refusal. It is called at once if there is nobody to ask, and never later than the last look. */
export async function contest(
  newcomer: Session,
  hello: Hello,
  parts: SessionParts,
  settle: (refusal?: string) => void,
): Promise<void> {
  const { id } = newcomer;
  const { roster, linksOf, heartbeatMs } = parts;
  const own = whereabouts(newcomer, hello);
  const gone = new Set<Session>();
  // An older minion says nothing until its next heartbeat, so its link counts only once it is in use.
  const nextHolder = () => linksOf(id).find((other) => !gone.has(other) && (other.isReady || other.hello?.host));
  for (let holder = nextHolder(); holder; holder = nextHolder()) {
    const held = holder.hello?.host;
    const isSameHost = held !== undefined && held.mark === own.mark;
    // A minion has one link at a time, so the one that it names as its last is dead.
    const isGivenUp = isSameHost && held.link === hello.host?.lastLink;
    const waitMs = isSameHost
      ? limits.ownLinkProbeMs
      : Math.min(limits.ownLinkProbeMs + heartbeatMs, limits.linkProbeMsMax);
    const sign = isGivenUp
      ? "silent"
      : !isSameHost && roster.isClone(id, own.mark)
        ? "answered"
        : await holder.probe(waitMs);
    if (newcomer.isClosed) return;
    // What a killed process had sent can still be arriving when its successor calls.
    if (sign === "answered" || (sign === "heard" && !isSameHost))
      return settle(refuseClone(id, own, whereabouts(holder, holder.hello), parts));
    gone.add(holder);
  }
  const elsewhere = roster.linkElsewhere(id);
  // Only that master can ask the holder whether it is alive. The minion tries each master in turn.
  if (elsewhere && elsewhere.journalId !== SALT_JOURNAL && elsewhere.name !== hello.host?.lastLink)
    return settle(`This id still has a link at the master ${parts.cluster?.member(elsewhere.master)?.name}.`);
  if (!roster.isKeptFrom(id, own.mark)) return settle();
  settle(`${CLONE_REFUSAL} had the link a moment ago, and is given time to come back. ${CLONE_REMEDY}`);
}

function refuseClone(
  id: string,
  clone: Whereabouts,
  holder: Whereabouts,
  { roster, events, log }: SessionParts,
): string {
  if (roster.clones.note(id, clone, holder)) {
    // Copies of a running machine have the same mark, and can be told apart only by asking each time.
    if (clone.mark !== undefined && clone.mark !== holder.mark) roster.noteClone(id, clone.mark);
    log.warning(
      `Two hosts have the same id and key: ${hostText(holder)} keeps the link, and its clone ${hostText(clone)} is refused. ${CLONE_REMEDY}`,
      { minion: id },
    );
    events.publish(`saltbox/clone/${id}`, () => ({ id, holder: hostFields(holder), refused: hostFields(clone) }), id);
  }
  return `${CLONE_REFUSAL} has the link: ${hostText(holder)}. This one, ${hostText(clone)}, is taken for its clone. ${CLONE_REMEDY}`;
}
