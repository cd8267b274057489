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

/** Beyond the longest probe, for the question and its answer to travel. */
const EXCHANGE_MS = 2000;

interface Claim {
  readonly id: string;
  readonly own: Whereabouts;
  readonly lastLink: string | undefined;
}

/** `settle` gets the reason for a refusal. It is called at once if there is nobody to ask, and never later than the last look. */
export async function contest(
  newcomer: Session,
  hello: Hello,
  parts: SessionParts,
  settle: (refusal?: string) => void,
): Promise<void> {
  const claim = { id: newcomer.id, own: whereabouts(newcomer, hello), lastLink: hello.host?.lastLink };
  const isOpen = () => !newcomer.isClosed;
  const refusal = parts.cluster && (await askElsewhere(claim, parts, isOpen));
  if (!isOpen()) return;
  if (refusal) settle(refusal);
  else await askHolders(claim, parts, isOpen, (own) => settle(own ?? keptPlace(claim, parts)));
}

/** Only the master that has a link can ask whether it is alive, so it does that for the others. */
export function contestForOthers(parts: SessionParts): void {
  const { words, roster } = parts;
  words?.hear("clone", ({ id, clone, holder }) => roster.clones.note(id, clone, holder));
  words?.answer(
    "link.contest",
    (claim) =>
      new Promise((resolve) =>
        askHolders(
          claim,
          parts,
          () => true,
          (refusal) => resolve(refusal ?? ""),
        ),
      ),
  );
}

/** A minion has one link at a time, so the one that it names as its last is dead. */
async function askHolders(
  { id, own, lastLink }: Claim,
  parts: SessionParts,
  isWanted: () => boolean,
  settle: (refusal?: string) => void,
): Promise<void> {
  const { roster, linksOf, heartbeatMs } = parts;
  const gone = new Set<Session>();
  // An older minion says nothing until its next heartbeat, so its link counts only once it is in use.
  const nextHolder = () => linksOf(id).find((other) => !gone.has(other) && (other.isReady || other.hello?.host));
  for (let holder = nextHolder(); holder; holder = nextHolder()) {
    const held = holder.hello?.host;
    const isSameHost = held !== undefined && held.mark === own.mark;
    const isGivenUp = isSameHost && held.link === lastLink;
    const waitMs = isSameHost
      ? limits.ownLinkProbeMs
      : Math.min(limits.ownLinkProbeMs + heartbeatMs, limits.linkProbeMsMax);
    const sign = isGivenUp
      ? "silent"
      : !isSameHost && roster.isClone(id, own.mark)
        ? "answered"
        : await holder.probe(waitMs);
    if (!isWanted()) return;
    // What a killed process had sent can still be arriving when its successor calls.
    if (sign === "answered" || (sign === "heard" && !isSameHost))
      return settle(refuseClone(id, own, whereabouts(holder, holder.hello), parts));
    gone.add(holder);
  }
  return settle();
}

async function askElsewhere(claim: Claim, parts: SessionParts, isOpen: () => boolean): Promise<string | undefined> {
  const { roster, cluster, words, clock } = parts;
  const held = roster.linkElsewhere(claim.id);
  if (!held || (held.name !== undefined && held.name === claim.lastLink)) return undefined;
  const name = cluster?.member(held.master)?.name;
  // One master must see both daemons of a host that is being moved.
  if (held.journalId === SALT_JOURNAL)
    return `This host's salt-minion is at the master ${name}, so its link belongs there.`;
  const isHeld = () => roster.linkElsewhere(claim.id)?.master === held.master;
  const patience = { clock, waitMs: limits.linkProbeMsMax + EXCHANGE_MS, isWanted: () => isOpen() && isHeld() };
  const answer = await words?.ask(held.master, "link.contest", claim, patience);
  const now = roster.linkElsewhere(claim.id);
  if (answer) return answer;
  if (cluster?.trouble) return cluster.trouble;
  const isFree = !now || (answer === "" && now.name === held.name);
  return isFree ? undefined : `This id still has a link at the master ${cluster?.member(now.master)?.name}.`;
}

const keptPlace = ({ id, own }: Claim, { roster }: SessionParts): string | undefined =>
  roster.isKeptFrom(id, own.mark)
    ? `${CLONE_REFUSAL} had the link a moment ago, and is given time to come back. ${CLONE_REMEDY}`
    : undefined;

function refuseClone(
  id: string,
  clone: Whereabouts,
  holder: Whereabouts,
  { roster, events, log, words }: SessionParts,
): string {
  words?.say("clone", { id, clone, holder });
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
