// Puts the master's services together. None of them knows a socket: adapters hand in who is asking.

import { limits } from "../config/limits.ts";
import type { MasterConfig } from "../config/master.ts";
import type { Reloads } from "../config/reloads.ts";
import type { Clock } from "../host/clock.ts";
import type { Logger } from "../host/log.ts";
import { jidSource } from "../jobs/jids.ts";
import { type JobRecord, MASTER_HOST } from "../store/records.ts";
import type { Store } from "../store/store.ts";
import { Encoded, encode } from "../value/codec.ts";
import { dict } from "../value/value.ts";
import { Budget } from "../wire/budget.ts";
import { fingerprint } from "../wire/link-keys.ts";
import { Denied } from "../wire/local.ts";
import { Logins } from "./access/logins.ts";
import { SharedSocket } from "./access/shared-socket.ts";
import { AskedTargets } from "./asked-targets/index.ts";
import { AuditLog } from "./audit/log.ts";
import { keyDetails } from "./audit/operations.ts";
import type { Cluster } from "./cluster/cluster.ts";
import { KeyRing } from "./enrolment/keys.ts";
import { jobAnnouncer, keyAnnouncer, presenceAnnouncer } from "./events/announce.ts";
import { EventBus } from "./events/bus.ts";
import { Mine } from "./hosts/mine.ts";
import { Roster } from "./hosts/roster.ts";
import { Targeting } from "./hosts/targeting.ts";
import { JobBoard } from "./jobs/board.ts";
import { counted } from "./jobs/counted.ts";
import { openOwnHost } from "./jobs/own-host.ts";
import { startRetention } from "./jobs/retention.ts";
import { Submissions } from "./jobs/submit.ts";
import { WorkerPool } from "./workers/pool.ts";

export type Core = Awaited<ReturnType<typeof startCore>>;

interface CoreParts {
  readonly config: MasterConfig;
  readonly reloads: Reloads<MasterConfig>;
  readonly store: Store;
  /** With a store that other masters may share. It has not been joined yet. */
  readonly cluster: Cluster | undefined;
  readonly clock: Clock;
  readonly log: Logger;
  /** The id's key has been withdrawn. */
  closeLinks(id: string, reason: string): void;
  /** The id's jobs go another way. */
  displace(id: string, reason: string): void;
  closeAllLinks(reason: string): void;
}

export async function startCore(parts: CoreParts) {
  const { config, reloads, store, cluster, clock, log, closeLinks, displace } = parts;
  /** A lone master leads too. */
  const leads = () => cluster?.isLeader ?? true;
  const audit = new AuditLog(config, log);
  audit.open("start");
  const sharedSocket = new SharedSocket(config, log);
  reloads.prepare(() => () => {
    audit.open("reload");
    sharedSocket.followSettings();
  });
  const events = new EventBus(store, clock, log, cluster);
  const listener = counted(jobAnnouncer(events, () => config.max_event_size));
  const roster = new Roster(store, clock, log, cluster && { cluster, displace });
  const board = new JobBoard({ store, roster, clock, log, listener, cluster });
  const options = encode(config.options);
  const workers = { files: new WorkerPool("files", options, log), pillar: new WorkerPool("pillar", options, log) };

  const announce = keyAnnouncer(events);
  const keys: KeyRing = new KeyRing(store, {
    revoked: (id) => closeLinks(id, "its key was withdrawn"),
    forgotten(id) {
      roster.forget(id);
      board.forget(id);
      targeting.dropPillar(id);
    },
    offered(key) {
      const fields = { minion: key.id, state: key.state, fingerprint: fingerprint(key.publicKey) };
      log.log(key.state === "denied" ? "warning" : "info", "A minion offered its key.", fields);
      const { state } = key;
      if (state === "denied") audit.refusal({ via: "join" }, { ...keyDetails("deny", key), cause: "The id is taken." });
      else if (state !== "pending") audit.note("key", { via: "join" }, keyDetails(state.replace(/ed$/, ""), key));
      announce.offered(key);
    },
    changed(action, key) {
      log.info("An operator decided on a key.", { minion: key.id, action });
      announce.changed(action, key);
    },
  });

  const targeting: Targeting = new Targeting({
    keys,
    roster,
    clock,
    nodegroups: () => config.nodegroups,
    onPillar: (id) => cluster?.tell({ op: "dropPillar", id }),
    compilePillar: (minion, grains) =>
      workers.pillar.run(
        { operation: "pillar.compile", minion, labels: roster.record(minion)?.labels },
        encode(dict({ grains: new Encoded(grains) })),
        AbortSignal.timeout(limits.requestMsMax),
      ),
  });

  const replies = new Budget(limits.repliesBytesMax);
  const askedTargets = new AskedTargets({ keys, roster, targeting, clock, log, nodegroups: config.nodegroups });
  const mine = new Mine({
    store,
    keys,
    askedTargets,
    replies,
    get permissions() {
      return config.mine_get;
    },
  });

  const logins = new Logins(store, clock);
  const ownHost = await openOwnHost({ config, reloads, board, roster, clock, log, isInCluster: !!cluster });
  if (cluster) {
    const { joinCluster }: typeof import("./cluster/join.ts") = require("./cluster/join.ts");
    const { bridgeEventGaps }: typeof import("./cluster/event-gaps.ts") = require("./cluster/event-gaps.ts");
    bridgeEventGaps(cluster, { events, board, log, dataDir: config.data_dir, journalId: ownHost.journalId });
    await joinCluster(cluster, { ...parts, keys, roster, board, events, targeting, logins, ownHost });
  } else {
    await keys.load();
    await roster.load(config.reconnect_grace * 1000);
    await board.load();
    ownHost.link();
    board.resume();
  }
  events.isRemembering = () => board.hasJobsOn(MASTER_HOST);
  const [newest] = await store.jobs({ limit: 1 });
  const nextJid = jidSource(clock, "master", newest?.job.jid, cluster && (() => cluster.slot));
  function admit({ user, fun, origin }: JobRecord): void {
    if (!config.publisher_acl_blacklist?.bars(user, fun)) return;
    const cause = `The master's setting 'publisher_acl_blacklist' does not let ${user} run ${fun}.`;
    // The gate notes the refusals of those who pass it.
    if (origin?.kind === "reaction") audit.refusal({ via: origin.kind, user }, { origin: origin.name, fun, cause });
    throw new Denied("forbidden", cause);
  }
  const overseer = { counter: workers.files, admit, onStarted: audit.job.bind(audit) };
  const submissions = new Submissions({ store, board, roster, keys, targeting, listener, clock, nextJid, ...overseer });
  const retention = startRetention(store, config, clock, log, leads);
  const presence = presenceAnnouncer(events, roster, clock, cluster);
  const followPresence = () => presence.announceEvery(config.presence_events ? config.loop_interval * 1000 : undefined);
  followPresence();
  reloads.follow(["presence_events", "loop_interval"], followPresence);
  reloads.follow(["nodegroups"], () => askedTargets.setNodegroups(config.nodegroups));
  // Any setting may bear on pillar, since its templates can read them all.
  reloads.follow("any", () => {
    const options = encode(config.options);
    workers.files.renew(options);
    const forgetPillars = () => targeting.forgetPillars();
    forgetPillars();
    // A compile that is under way finishes with the old trees, and is kept before the timer fires.
    for (const compile of workers.pillar.renew(options)) void compile.then(() => clock.after(0, forgetPillars));
  });

  return {
    config,
    reloads,
    store,
    cluster,
    leads,
    words: cluster && new (require("./cluster/words.ts") as typeof import("./cluster/words.ts")).Words(cluster),
    clock,
    log,
    ownHost,
    events,
    roster,
    board,
    keys,
    targeting,
    submissions,
    workers,
    replies,
    askedTargets,
    audit,
    sharedSocket,
    logins,
    mine,
    async close() {
      sharedSocket.close();
      cluster?.close();
      retention.cancel();
      presence.announceEvery(undefined);
      roster.close();
      askedTargets.close();
      workers.files.stop();
      workers.pillar.stop();
      await ownHost.close();
      await board.close();
      await Promise.all([store.close(), audit.close()]);
    },
  };
}
