// A move and its undoing. Each starts from what is true now, so running one again finishes one that was cut off.
import { Failure, messageOf } from "../../value/failure.ts";
import { str } from "../../value/repr.ts";
import { readKeyPair } from "../../wire/link-keys.ts";
import { type MinionKind, type Preparation, SALT_PLACES } from "../../wire/move-operations.ts";
import { architectureOf, deliver, type Program } from "./deliver.ts";
import { DAEMON_NAMES, type MovingHost, type Standing } from "./host.ts";

export interface Report {
  /** Null for what a dry run would do. */
  readonly result: boolean | null;
  readonly comment: string;
  readonly notes?: string[];
}

export interface MoveOptions {
  readonly test: boolean;
  readonly unmanaged: boolean;
  programFor(architecture: string): Program;
}

const NOT_CONNECTED = "The host is not connected.";
const ALREADY_MOVED = { result: true, comment: "It already runs saltbox." };

async function settled(host: MovingHost): Promise<Standing> {
  await host.reaches(({ isExpected }) => !isExpected);
  const standing = await host.look();
  if (!standing.salt.hasKey && !standing.saltbox.hasKey) throw new Failure("No accepted key has this id.");
  return standing;
}

export async function move(host: MovingHost, options: MoveOptions): Promise<Report> {
  const { salt, saltbox } = await settled(host);
  if (!salt.hasKey) return ALREADY_MOVED;
  if (saltbox.isConnected) {
    const pending = { result: null, comment: "Both daemons are connected. salt-minion would be stopped." };
    if (options.test) return salt.isConnected ? pending : ALREADY_MOVED;
    // salt-minion may be running though it is not connected, or be enabled though it is not running.
    const { hasStopped } = await retire(host, "salt");
    return hasStopped ? { result: true, comment: "It was moved to saltbox." } : ALREADY_MOVED;
  }
  if (!salt.isConnected) throw new Failure(NOT_CONNECTED);
  const program = options.programFor(await architectureOf(host));
  const [path, request] = [await deliver(host, program), await preparationFor(host, options.unmanaged)];
  const { notes, offer } = await host.step("salt", options.test ? "check" : "prepare", [JSON.stringify(request)], path);
  if (options.test) return { result: null, comment: `It would be moved to saltbox, with ${program.url}.`, notes };
  if (!offer) throw new Failure(`${program.url} gave no key.`);
  await host.pair(offer);
  await bringUp(host, "saltbox");
  await retire(host, "salt");
  return { result: true, comment: "It was moved to saltbox.", notes };
}

export async function undo(host: MovingHost, test: boolean): Promise<Report> {
  const { salt, saltbox } = await settled(host);
  if (!salt.hasKey) throw new Failure("The master has no Salt key for it: it was not moved, or its move is finished.");
  if (!saltbox.hasKey) return { result: true, comment: "It already runs salt-minion." };
  if (!host.context.config.salt_minions) throw new Failure("The master's setting 'salt_minions' is off.");
  if (!salt.isConnected && !saltbox.isConnected) throw new Failure(NOT_CONNECTED);
  if (test) return { result: null, comment: "It would be moved back to salt-minion." };
  if (!salt.isConnected) await bringUp(host, "salt");
  const { notes } = await retire(host, "saltbox");
  return { result: true, comment: "It was moved back to salt-minion.", notes };
}

export async function finish(host: MovingHost, test: boolean): Promise<Report> {
  const { salt, saltbox } = await settled(host);
  if (!salt.hasKey) return { result: true, comment: "It has no Salt key." };
  if (salt.isConnected || !saltbox.hasKey) throw new Failure("It still runs salt-minion. Run migrate.minion first.");
  if (!saltbox.isConnected) throw new Failure(NOT_CONNECTED);
  if (test) return { result: null, comment: "Its Salt key would be withdrawn." };
  // This also shows that the move was not cut off.
  await retire(host, "salt");
  await host.unpair("salt");
  return { result: true, comment: "Its Salt key was withdrawn." };
}

async function preparationFor(host: MovingHost, mayBeUnmanaged: boolean): Promise<Preparation> {
  const { pki_dir, link_port: linkPort, join_port: joinPort } = host.context.config;
  const places = SALT_PLACES.map(async (name) => [name, str(await host.call("salt", "config.get", [name]))]);
  const salt = Object.fromEntries(await Promise.all(places));
  const masterKey = readKeyPair(pki_dir)?.publicKey ?? "";
  return { format: 1, id: host.id, salt, masterKey, linkPort, joinPort, mayBeUnmanaged };
}

const otherThan = (kind: MinionKind): MinionKind => (kind === "salt" ? "saltbox" : "salt");

/** A daemon that does not connect is stopped again, which leaves the host as it was. */
async function bringUp(host: MovingHost, kind: MinionKind): Promise<void> {
  try {
    await host.step(otherThan(kind), `start-${kind}`);
    if (await host.reaches((standing) => standing[kind].isConnected)) return;
    const { link_port, join_port } = host.context.config;
    const hint = kind === "saltbox" ? ` Can the host reach the master's ports ${link_port} and ${join_port}?` : "";
    throw new Failure(`${DAEMON_NAMES[kind]} did not connect within ${host.timeoutMs / 1000} s.${hint}`);
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    const outcome = await retire(host, kind).then(
      () => `The host stays with ${DAEMON_NAMES[otherThan(kind)]}.`,
      (fault) => `Stopping it again failed too: ${messageOf(fault)}`,
    );
    throw new Failure(`${error.message} ${outcome}`);
  }
}

/**
 * New jobs go to the other daemon, while this one finishes those that it has. The job that then stops it goes through
 * the other, which proves that that one works.
 */
async function retire(host: MovingHost, kind: MinionKind) {
  const isIdle = (standing: Standing) => !standing[kind].isConnected || !standing[kind].hasJobs;
  if (!(await host.reaches(isIdle, otherThan(kind))))
    throw new Failure(`${DAEMON_NAMES[kind]} still has jobs, so both daemons are up. Run this again when they end.`);
  const result = await host.step(otherThan(kind), `stop-${kind}`, [String(host.timeoutMs)]);
  if (!(await host.reaches((standing) => !standing[kind].isConnected)))
    throw new Failure(`${DAEMON_NAMES[kind]} was stopped, but is still connected. Does something restart it?`);
  if (kind === "saltbox") await host.unpair("saltbox");
  return result;
}
