// The real board, roster and store, on a simulated disk and network. The database outlives each run of the master.

import { type HostLink, Roster } from "../../src/master/hosts/roster.ts";
import { JobBoard } from "../../src/master/jobs/board.ts";
import { Submissions } from "../../src/master/jobs/submit.ts";
import { PeerClock } from "../../src/master/link/peer-clock.ts";
import { isFinal, type StoredJob } from "../../src/store/records.ts";
import { SqliteDatabase } from "../../src/store/sqlite/database.ts";
import { sqliteStore } from "../../src/store/sqlite/store.ts";
import { NO_BODY } from "../../src/wire/frame.ts";
import type { Ledger } from "./ledger.ts";
import type { End } from "./network.ts";
import { EPOCH_MS, Process, quietLog, type World } from "./world.ts";

const RECONNECT_GRACE_MS = 10_000;
/** Writes fail where the simulation says so, and not for lack of room. */
const ENDLESS_DISK = { reserveBytes: 0, freeBytes: () => Infinity, fillReserve() {}, releaseReserve() {}, close() {} };

export class Master {
  readonly database = new SqliteDatabase(":memory:", ENDLESS_DISK);
  /** Undefined until the master has loaded its jobs. */
  serving: { readonly board: JobBoard; readonly roster: Roster; readonly submissions: Submissions } | undefined;
  /** The share of writes that fail. */
  failureRate = 0;
  diskMsMax = 10;
  /** Kills the master once its next write is durable, and before it hears so. */
  diesAtCommit = false;
  private ownJobs = 0;
  private process: Process | undefined;
  private readonly sessions = new Map<End, string>();

  constructor(
    private readonly world: World,
    private readonly ledger: Ledger,
  ) {}

  async start(): Promise<void> {
    const { world, ledger } = this;
    world.say("master starts");
    const offset = world.random.below(1e9);
    const clock = new Process(
      world,
      () => EPOCH_MS + world.now,
      () => offset + world.now,
    );
    this.process = clock;
    const store = this.storeFor(clock);
    const roster = new Roster(store, clock, quietLog);
    roster.onChange((minion) => ledger.setReachable(minion, roster.linkTo(minion) !== undefined));
    const onceStored = (announce) => (job, host) => ({ changes: [], announce: () => announce(job, host) });
    const listener = {
      jobAdded: onceStored(({ job }) => world.require(this.database.job(job.jid), `${job.jid} was announced unstored`)),
      hostFinished: onceStored(({ job }, host) => {
        const stored = this.database.hosts(job.jid).find(({ minion }) => minion === host.minion);
        world.require(stored?.status === host.status, `${job.jid} on ${host.minion} was announced unstored`);
        ledger.announced(job.hostJid ?? job.jid, host);
      }),
    };
    const board = new JobBoard({ store, roster, clock, log: quietLog, listener });
    await roster.load(RECONNECT_GRACE_MS);
    await board.load();
    board.resume();
    for (const minion of ledger.minions) if (!roster.isExpected(minion)) ledger.setReachable(minion, false);
    const parts = { store, board, clock, keys: { isAccepted: () => true }, nextJid: () => `K${this.ownJobs++}` };
    this.serving = { board, roster, submissions: new Submissions(parts) };
  }

  crash(): void {
    const { world } = this;
    if (!this.process?.isAlive) return;
    world.say("master crashes");
    this.process.isAlive = false;
    this.serving = undefined;
    for (const end of this.sessions.keys()) {
      end.onClose = () => {};
      if (world.random.chance(0.3)) end.mute();
      end.close();
    }
    this.sessions.clear();
    world.after(world.delay(20_000), () => void this.start());
  }

  /** The job may be stored even if this never resolves. */
  async submit(stored: StoredJob, minions: readonly string[]): Promise<boolean> {
    try {
      await this.serving?.board.add(stored, minions);
      return true;
    } catch {
      return false;
    }
  }

  /** Does what a link session does. */
  accept(minion: string, end: End): void {
    const { board, roster, submissions } = this.serving;
    const clock = this.process;
    const peerClock = new PeerClock(clock);
    const observe = ({ clockMs, trulyReadAt }) => {
      this.ledger.stalestReadingMs = Math.max(this.ledger.stalestReadingMs, this.world.now - trulyReadAt);
      peerClock.observe(clockMs);
    };
    let link: HostLink | undefined;
    this.sessions.set(end, minion);
    end.onClose = () => {
      this.world.say(`master loses a link to ${minion}`);
      this.sessions.delete(end);
      if (link) roster.disconnect(minion, link, "the connection closed", clock.wallMs());
    };
    end.onMessage = ({ type, jid, ...fields }, body) => {
      if (type === "heartbeat") return observe(fields);
      this.world.say(`master gets ${type} from ${minion} ${jid ?? ""} ${fields.phase ?? fields.status ?? ""}`);
      if (type === "receipt") return board.onReceipt(minion, jid, fields.phase, fields.pid);
      if (type === "begin") {
        const answer = (isKnown) => end.send({ type: "begun", jid, isKnown });
        return void submissions.begin(minion, { jid, ...fields }, body).then(
          () => answer(true),
          () => answer(false),
        );
      }
      if (type === "outcome") {
        const storing = board.onOutcome(minion, jid, fields, body);
        return void storing.then((isStored) => end.send({ type: isStored ? "ack" : "defer", jid }));
      }
      observe(fields);
      link = {
        journalId: fields.journalId,
        inventory: fields.inventory,
        clockAt: (wallMs) => peerClock.at(wallMs),
        send: (message, call) => void end.send(message, call),
      };
      roster.connect(minion, link, "simulated", NO_BODY);
      for (const [other, id] of this.sessions) if (id === minion && other !== end) other.close();
    };
  }

  /** As on the store's thread, calls are served in order, and each is answered some time after it took effect. */
  private storeFor(process: Process) {
    const { world, database } = this;
    let freeAt = 0;
    const serve = (method, args) => {
      if (method !== "writeGroup") return database[method](...args);
      if (this.diesAtCommit) world.after(0, () => this.crash());
      this.diesAtCommit = false;
      return args[0].map((changes) => {
        if (world.random.chance(this.failureRate)) return "database or disk is full";
        for (const { op, jid, host } of changes) {
          if (op === "updateHost") world.say(`store has ${jid} on ${host.minion} ${host.status}. ${host.cause}`);
        }
        return database.writeGroup([changes])[0];
      });
    };
    const store = sqliteStore(async (method, ...args) => {
      const servedAt = Math.max(freeAt, world.now) + world.delay(method === "writeGroup" ? this.diskMsMax : 5);
      const answerMs = world.delay(10);
      freeAt = servedAt + answerMs;
      await process.sleep(servedAt - world.now);
      const value = serve(method, args);
      await process.sleep(answerMs);
      return value;
    });
    return {
      ...store,
      write: (changes) => {
        for (const { host, hosts = host ? [host] : [] } of changes) {
          for (const { minion, status } of hosts.filter(isFinal)) {
            const hasLink = this.serving?.roster.linkTo(minion);
            world.require(status !== "offline" || !hasLink, `${minion} was called offline while it had a link`);
          }
        }
        return store.write(changes);
      },
    };
  }
}
