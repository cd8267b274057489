// Turns changes into the arguments of `commit_group`. Changes of one kind share a step, and so one statement, wherever
// their order does not matter.
import { type HostRecord, isFinal, type JobRecord, sessionHolder, standingOf } from "../records.ts";
import { storableJson } from "./connections.ts";
import type { ClusterChange } from "./news.ts";

/** What a host's row and its index entries take, for `keep_jobs_bytes`. */
export const HOST_BYTES = 300;

type Span = readonly [offset: number, length: number];
type Keep = (bytes: Uint8Array | undefined) => Span | undefined;

interface Row {
  /** Changes that have one of these in common keep their order. */
  readonly about: readonly string[];
  readonly fields: object;
}

export const hostRow = (host: HostRecord) => ({
  minion: host.minion,
  is_final: isFinal(host),
  standing: standingOf(host),
  record: host,
});

export const searchText = ({ jid, fun, user, target }: JobRecord): string =>
  [jid, fun, user, typeof target === "string" ? target : JSON.stringify(target)].join(" ");

/** No id has a space. */
const aboutJob = (jid: string) => `job ${jid}`;
const [TOKENS, LOGINS] = ["all tokens", "all logins"];

function rowOf(change: ClusterChange, keep: Keep): Row | undefined {
  switch (change.op) {
    case "updateHost": {
      const { jid, host, body } = change;
      return { about: [host.minion], fields: { jid, ...hostRow(host), body: keep(body) } };
    }
    case "addJob": {
      const { job, call, hosts } = change;
      const record = JSON.stringify(job);
      const listed = { origin: job.origin?.kind ?? "user", search: searchText(job), parent_jid: job.lineage?.at(-1) };
      const bytes = 2 * record.length + call.length + HOST_BYTES * hosts.length;
      const fields = { jid: job.jid, request_id: job.requestId, created_at: job.createdAt, ...listed, record, bytes };
      const about = [aboutJob(job.jid), ...hosts.map(({ minion }) => minion)];
      return { about, fields: { ...fields, call: keep(call), hosts: hosts.map(hostRow) } };
    }
    case "updateJob":
      return { about: [aboutJob(change.job.jid)], fields: { jid: change.job.jid, record: JSON.stringify(change.job) } };
    case "putMinion":
      return { about: [change.id], fields: { ...change, labels: keep(change.labels), grains: keep(change.grains) } };
    case "deleteGrains":
    case "forgetMinion":
      return { about: [change.id], fields: change };
    case "putKey":
    case "deleteKey":
      return { about: [change.key.id], fields: change.key };
    case "putMine":
      return { about: [change.entry.minion], fields: { ...change.entry, data: keep(change.entry.data) } };
    case "deleteMine":
      return { about: [change.minion], fields: change };
    case "addEvent":
      return { about: [], fields: { ...change.event, data: keep(change.event.data) } };
    case "deleteEvent":
      return { about: [], fields: change };
    case "addToken":
      return { about: [TOKENS], fields: { ...change.token, labels: keep(change.token.labels) } };
    case "revokeToken":
    case "deleteToken":
      return { about: [TOKENS], fields: change };
    case "spendToken":
      return { about: [TOKENS, change.use.minion], fields: { ...change.use, at: change.at } };
    case "addLogin": {
      const { login, sessionsMax } = change;
      const { id, createdAt, expiresAt } = login;
      return {
        about: [LOGINS],
        fields: { id, createdAt, expiresAt, holder: sessionHolder(login), sessionsMax, record: JSON.stringify(login) },
      };
    }
    case "deleteLogin":
      return { about: [LOGINS], fields: change };
    case "putShared":
      return { about: [`shared ${change.name}`], fields: { name: change.name, data: keep(change.data) } };
    default:
      return undefined;
  }
}

export function stepsOf(changes: readonly ClusterChange[]): { steps: string; blob: Uint8Array } {
  const pieces: Uint8Array[] = [];
  let bytes = 0;
  const keep: Keep = (piece) => {
    if (!piece) return undefined;
    pieces.push(piece);
    bytes += piece.length;
    return [bytes - piece.length, piece.length];
  };
  const steps: { readonly op: string; readonly rows: object[] }[] = [];
  const lastStep = new Map<string, number>();
  for (const change of changes) {
    const row = rowOf(change, keep);
    if (!row) continue;
    let index = row.about.reduce((least, name) => Math.max(least, (lastStep.get(name) ?? -1) + 1), 0);
    while (index < steps.length && steps[index]?.op !== change.op) index++;
    const step = steps[index] ?? { op: change.op, rows: [] };
    steps[index] = step;
    step.rows.push(row.fields);
    for (const name of row.about) lastStep.set(name, index);
  }
  return { steps: storableJson(steps), blob: pieces.length === 1 && pieces[0] ? pieces[0] : Buffer.concat(pieces) };
}
