// The master as a process: its folders, its key, its core, and the three ways in.

import { lookup } from "node:dns/promises";
import { isIP } from "node:net";
import type { MasterConfig } from "../config/master.ts";
import type { Reloads } from "../config/reloads.ts";
import { systemClock } from "../host/clock.ts";
import { claimFolders, type Daemon, processHealth } from "../host/daemon.ts";
import type { DaemonLog } from "../host/daemon-log.ts";
import { collectAfterBursts } from "../host/garbage.ts";
import { addon, zmq } from "../host/native/load.ts";
import { ensurePrivateFolder } from "../host/private-files.ts";
import { Watchdog } from "../host/watchdog.ts";
import { openStore, sharedStore } from "../store/open.ts";
import { OPEN_STATUSES } from "../store/records.ts";
import { Failure } from "../value/failure.ts";
import { type Dict, dict, type Value } from "../value/value.ts";
import { ensureKeyPair, fingerprint, fromZ85 } from "../wire/link-keys.ts";
import { socketPath } from "../wire/local.ts";
import { LocalServer } from "../wire/local-server.ts";
import { toMasterSchema } from "../wire/messages.ts";
import { operatorParams } from "../wire/operations.ts";
import type { ApiKeeper } from "./api/keeper.ts";
import type { Web } from "./api/listener.ts";
import type { Bridge } from "./bridge/index.ts";
import { type Core, startCore } from "./core.ts";
import { keyVerdicts } from "./enrolment/autosign.ts";
import { serveJoin } from "./enrolment/join-server.ts";
import { kindOf } from "./hosts/kinds.ts";
import { BodyIntake } from "./link/intake.ts";
import { LinkServer } from "./link/server.ts";
import { linkActivity } from "./link/session.ts";
import { listening } from "./listening.ts";
import { Gate } from "./operations/gate.ts";
import { MINION_OPERATIONS, minionOperations } from "./operations/minion.ts";
import { operatorOperations } from "./operations/operator.ts";
import { startReactor } from "./reactor/reactor.ts";
import { startMasterSchedules } from "./schedules/index.ts";

/** `saltbox key` has the store for a moment when no master runs. */
const STORE_PATIENCE_MS = 10_000;
/** The status is needed most when the disk hangs, so it goes without the size of a store that takes longer. */
const STATUS_STORE_MS = 2000;

export async function startMaster(
  config: MasterConfig,
  daemonLog: DaemonLog,
  reloads: Reloads<MasterConfig>,
  web?: Web,
): Promise<Daemon> {
  const log = daemonLog.logger;
  const { pki_dir, data_dir, sock_dir, link_port, join_port } = config;
  if (link_port === join_port) throw new Failure(`link_port and join_port are both ${link_port}. They must differ.`);
  for (const folder of [pki_dir, data_dir, sock_dir]) ensurePrivateFolder(folder);
  await claimFolders("master", [data_dir, sock_dir]);
  const keyPair = ensureKeyPair(pki_dir, () => fromZ85(zmq().curveKeyPair()));
  const address = await listenAddress(config.interface);
  const shared = sharedStore(config);
  const store = shared ?? (await openStore(data_dir, STORE_PATIENCE_MS));
  if (!store) throw new Failure(`Another process keeps the store in ${data_dir} open. End it, then start the master.`);

  const clock = systemClock(addon().bootClockMs);
  const cluster =
    shared &&
    new (require("./cluster/cluster.ts") as typeof import("./cluster/cluster.ts")).Cluster(shared, clock, log);
  // The core comes first, and a cluster may have news for it before there are any links.
  let adapters: { readonly links: LinkServer; readonly bridge: Bridge | undefined } | undefined;
  const core = await startCore({
    config,
    reloads,
    store,
    cluster,
    clock,
    log,
    closeLinks(id, reason) {
      adapters?.links.closeAll(id, reason);
      adapters?.bridge?.withdraw(id, reason);
    },
    displace(id, reason) {
      adapters?.links.closeDaemons(id, reason);
      adapters?.bridge?.drop(id, reason);
    },
    closeAllLinks(reason) {
      adapters?.links.closeEvery(reason);
      adapters?.bridge?.dropEvery(reason);
    },
  });
  if (cluster && core.keys.accepted().length === 0)
    (require("../store/left-behind.ts") as typeof import("../store/left-behind.ts")).warnIfLeftBehind(data_dir, log);
  // Before anything can happen that it should react to.
  const reactor = await startReactor(core);
  core.ownHost.start();
  cluster?.onChange(() => cluster.trouble === undefined && core.ownHost.start());
  const messageTypes = toMasterSchema.options.map((option) => linkActivity(option.entries.type.literal));
  const activities = [...Object.keys(operatorParams), ...MINION_OPERATIONS, ...messageTypes];
  const watchdog = new Watchdog(activities, config.watchdog_timeout * 1000, config.log_format, log);
  const intake = new BodyIntake(data_dir);
  const operators = operatorOperations(core, {
    addressOf: (id) => links.addressOf(id) ?? bridge?.addressOf(id) ?? core.roster.linkElsewhere(id)?.address,
    status: async () => dict({ ...processHealth(watchdog, daemonLog), ...(await coreStatus(core)), queues: queues() }),
  });
  const gate = new Gate(core, operators, minionOperations(core), watchdog);
  const local = new LocalServer((call) => gate.forOperator(call), log);
  const queues = (): Dict =>
    dict({
      store_writes: store.writesWaiting(),
      handshakes: links.handshakeCount,
      intake_bytes: intake.memory.inUse,
      intake_waiting: intake.memory.waiting,
      reply_bytes: core.replies.inUse,
      files_waiting: core.workers.files.places.waiting,
      pillar_waiting: core.workers.pillar.places.waiting,
      local_clients: local.status.connections,
      local_backlog_bytes: local.status.backlogBytes,
      reactions_waiting: reactor.waiting(),
      event_listeners: core.events.listenerCount,
    });

  const heartbeatMs = config.heartbeat_interval * 1000;
  const linkParts = { ...core, gate, clock, watchdog, heartbeatMs, keyPair, address, intake: intake.gather };
  const links: LinkServer = listening(
    "link_port",
    address,
    link_port,
    (port) => new LinkServer({ ...linkParts, port }),
  );
  const joinParts = { ...core, address, keyPair, masterKey: keyPair.publicKey, verdictFor: keyVerdicts(config, log) };
  const join = listening("join_port", address, join_port, (port) => serveJoin({ ...joinParts, port }));
  const bridge: Bridge | undefined = config.salt_minions
    ? (require("./bridge/index.ts") as typeof import("./bridge/index.ts")).startBridge(core, gate, address)
    : undefined;
  adapters = { links, bridge };
  local.listen(socketPath("master", sock_dir));
  let api: ApiKeeper | undefined;
  const apiFor = ({ rest_cherrypy }: MasterConfig) => {
    if (rest_cherrypy || web)
      api ??= new (require("./api/keeper.ts") as typeof import("./api/keeper.ts")).ApiKeeper(config, log, web);
    return api;
  };
  await apiFor(config)?.start();
  reloads.prepare(({ next }) => apiFor(next)?.prepare(next) ?? (() => {}));
  const schedules = await startMasterSchedules(core);
  const survey =
    cluster && (require("./cluster/survey.ts") as typeof import("./cluster/survey.ts")).startSurvey(core, cluster);
  const collector = collectAfterBursts(clock);
  log.info("The master is ready.", { address, link_port, join_port, fingerprint: fingerprint(keyPair.publicKey) });

  return {
    summary: () => `Listening on ${address} port ${link_port}. Minions connected: ${core.roster.connectedCount}.`,
    async stop() {
      collector.cancel();
      schedules.close();
      survey?.close();
      await api?.stop();
      reactor.close();
      local.close();
      join.stop();
      links.close();
      await bridge?.close();
      await core.close();
    },
  };
}

async function listenAddress(name: string): Promise<string> {
  if (isIP(name)) return name;
  const found = await lookup(name).catch(() => undefined);
  if (!found)
    throw new Failure(`'interface' is '${name}', which is not an address or a known name. Use 0.0.0.0 for all.`);
  return found.address;
}

async function coreStatus({ keys, roster, board, store, cluster }: Core): Promise<Record<string, Value | undefined>> {
  const inTime = <T>(answer: Promise<T>) =>
    Promise.race([answer.catch(() => null), Bun.sleep(STATUS_STORE_MS).then(() => null)]);
  const [store_bytes, clusterReport] = await Promise.all([
    inTime(store.sizeBytes()),
    cluster &&
      (require("./cluster/status.ts") as typeof import("./cluster/status.ts")).clusterStatus(cluster, roster, inTime),
  ]);
  const hosts: Dict = new Map(OPEN_STATUSES.map((status) => [status, 0]));
  for (const open of board.jobs.values()) {
    for (const { status } of open.records) if (hosts.has(status)) hosts.set(status, Number(hosts.get(status)) + 1);
  }
  const accepted = keys.accepted();
  const ofSalt = accepted.filter((id) => kindOf({ keys, roster }, id) === "salt");
  return {
    links: dict({
      accepted: accepted.length,
      connected: roster.connectedCount,
      salt_minions:
        ofSalt.length > 0
          ? dict({ accepted: ofSalt.length, connected: ofSalt.filter((id) => roster.isConnected(id)).length })
          : undefined,
      expected_back: accepted.filter((id) => roster.isExpected(id)).length,
      pending_keys: keys.list().filter((key) => key.state === "pending").length,
    }),
    unfinished_jobs: board.jobs.size,
    unfinished_hosts: hosts,
    store_bytes,
    cluster: clusterReport,
  };
}
