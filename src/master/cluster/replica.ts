// Keeps a master's keys, roster and jobs in step with what the other masters store.
import type { ClusterChange } from "../../store/postgres/news.ts";
import type { PostgresStore } from "../../store/postgres/store.ts";
import { isFinal } from "../../store/records.ts";
import { NO_BODY } from "../../wire/frame.ts";
import type { Core } from "../core.ts";
import { jobAnnouncer } from "../events/announce.ts";
import type { Replica } from "./cluster.ts";

export interface ReplicaParts
  extends Pick<Core, "config" | "keys" | "roster" | "board" | "events" | "targeting" | "logins" | "ownHost"> {
  readonly store: PostgresStore;
  /** Of minions. */
  closeAllLinks(reason: string): void;
}

const hostKey = (jid: string, minion: string): string => `${jid} ${minion}`;

export function replicaOf(parts: ReplicaParts): Replica {
  const { config, store, keys, roster, board, events, targeting, logins, ownHost } = parts;
  // The master that stored a job's change has done all else, such as keeping its event for the reactor.
  const echo = jobAnnouncer({ prepare: (...drafts) => events.echo(drafts) }, () => config.max_event_size);

  /** One statement gets all the returns that a watcher or a listener here will want. */
  async function bodiesIn(news: readonly ClusterChange[]): Promise<Map<string, Uint8Array>> {
    const wanted = news.flatMap((change) =>
      change.op === "updateHost" && change.host.hasBody && (events.isHeard || board.jobs.get(change.jid)?.watchers.size)
        ? [{ jid: change.jid, minion: change.host.minion }]
        : [],
    );
    const found = wanted.length > 0 ? await store.bodies(wanted) : [];
    return new Map(found.map(({ jid, minion, body }) => [hostKey(jid, minion), body]));
  }

  async function withCall(change: ClusterChange): Promise<ClusterChange> {
    if (change.op !== "addJob") return change;
    // A copy, since a view would keep the whole entry in memory.
    const call = change.call.length > 0 ? new Uint8Array(change.call) : (await store.job(change.job.jid))?.call;
    return { ...change, call: call ?? NO_BODY };
  }

  function takeIn(change: ClusterChange, bodies: ReadonlyMap<string, Uint8Array>): void {
    switch (change.op) {
      case "addJob": {
        const { hosts, keyless } = change;
        board.adoptJob(change, hosts);
        const named = new Set(keyless);
        const minions = hosts.map(({ minion }) => minion).filter((id) => !named.has(id));
        if (keyless) echo.jobAdded(change, minions, keyless).announce();
        for (const host of hosts.filter(isFinal)) echo.hostFinished(change, host, undefined).announce();
        break;
      }
      case "updateJob":
        board.adoptChange(change.job);
        break;
      case "updateHost": {
        const { jid, host } = change;
        const body = bodies.get(hostKey(jid, host.minion));
        const open = board.adoptHost(jid, host, body);
        // A listener that came while the returns were being read has missed this one.
        if (open && isFinal(host) && (body || !host.hasBody)) echo.hostFinished(open, host, body).announce();
        break;
      }
      case "putKey":
      case "deleteKey":
      case "forgetMinion":
        keys.adopt(change);
        break;
      case "putMinion":
        roster.adopt(change);
        if (change.labels) targeting.dropPillar(change.id);
        break;
      case "deleteGrains":
        roster.noteCleared(change.id);
        break;
      case "deleteLogin":
        logins.noteClosed(change.id);
        break;
      case "dropPillar":
        targeting.dropPillar(change.id);
        break;
      case "output":
        board.jobs.get(change.jid)?.showOutput(change.minion, change.text);
        break;
      case "event": {
        const { tag, body, minion, jid = "" } = change;
        events.deliver({ tag, minion, job: board.jobs.get(jid)?.job, body: () => body });
        break;
      }
    }
  }

  return {
    async load(reads) {
      await keys.load(reads);
      await roster.load(config.reconnect_grace * 1000, reads);
      await board.load(reads);
    },
    resume() {
      ownHost.link();
      board.resume();
    },
    drop() {
      ownHost.unlink();
      board.drop();
      roster.drop();
      targeting.forgetPillars();
      parts.closeAllLinks("the master has lost its database");
    },
    async prepare(news) {
      const [bodies, whole] = await Promise.all([bodiesIn(news), Promise.all(news.map(withCall))]);
      return () => {
        for (const change of whole) takeIn(change, bodies);
      };
    },
    onMembers() {
      roster.onMembers(config.reconnect_grace * 1000);
      board.reviewAll();
    },
  };
}
