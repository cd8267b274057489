// A daemon's schedule as a job or a command sees and edits it. Edits go to the file, so they need no daemon.
import { limits } from "../config/limits.ts";
import type { Logger } from "../host/log.ts";
import { decode, encode } from "../value/codec.ts";
import { Failure } from "../value/failure.ts";
import { asDict, type Dict, dict, isDict, itemsOf, type Value } from "../value/value.ts";
import { BlockingClient, connectBlocking } from "../wire/blocking-client.ts";
import type { BlockingSocket } from "../wire/blocking-socket.ts";
import { changeEdits, type Edits, readEdits } from "./edits.ts";
import { schedulerSockDir } from "./paths.ts";
import { type JobProgress, ProgressFile } from "./progress.ts";
import type { ScheduleSettings } from "./service.ts";
import { assemble, declared, type Schedule, type Sources } from "./sources.ts";

/** What differs between a minion and the master. */
export interface Side {
  readonly role: "master" | "minion";
  readonly config: ScheduleSettings;
  readonly log: Logger;
  /** The pillar's jobs and the names for times, for when no daemon can say. */
  withoutDaemon(): Pick<Sources, "pillar" | "whens">;
  /** Throws if there is no such function. */
  checkFunction(name: string): void;
  /** The `schedule` of the configuration files as they are now. It also refreshes the pillar. */
  reread(): Dict;
}

/** What an edit may do. It sees the schedule as it stands under the lock. */
export interface Pen {
  readonly schedule: Schedule;
  /** None deletes the job. */
  write(name: string, job: Dict | null): void;
  /** Under the name `enabled`, it switches the whole schedule. */
  setEnabled(name: string, enabled: boolean): void;
  saveAll(): void;
}

export class Desk {
  /** The daemon's, if it answers: it may have started with other configuration files than those of now. */
  readonly sources: Sources;
  private readonly absence: string | undefined;
  /** For the master of a cluster. `trouble` is why its file may not be up to date. */
  private readonly cluster: { readonly trouble: Value | undefined } | undefined;

  constructor(
    readonly side: Side,
    isOffline = false,
  ) {
    try {
      if (isOffline) throw new Failure("offline is True.");
      const answer = asDict(this.ask({ action: "sources" }));
      const part = (name: string) => asDict(answer.get(name));
      const returners = itemsOf(answer.get("returners"))?.map(String) ?? [];
      const runId = String(answer.get("runId"));
      this.sources = { pillar: part("pillar"), config: part("config"), whens: part("whens"), returners, runId };
      if (answer.get("isShared")) this.cluster = { trouble: answer.get("trouble") };
    } catch (error) {
      if (!(error instanceof Failure)) throw error;
      this.absence = error.message;
      const { schedule, schedule_returner } = side.config;
      this.sources = { ...side.withoutDaemon(), config: schedule, returners: schedule_returner, runId: undefined };
    }
  }

  get hasDaemon(): boolean {
    return this.absence === undefined;
  }

  /** Throws a Failure if the daemon does not answer. */
  ask(request: Readonly<Record<string, Value>>): Value {
    const { role, config } = this.side;
    if (this.absence !== undefined) throw new Failure(`That needs a running ${role}. ${this.absence}`);
    let socket: BlockingSocket | undefined;
    const client = new BlockingClient(role, () => {
      socket = connectBlocking(role, schedulerSockDir(role, config.sock_dir));
      return socket;
    });
    const { body } = client.ask(`${role}.schedule`, undefined, encode(dict(request)), limits.scheduleAskMsMax);
    socket?.close();
    return decode(body);
  }

  read(): Schedule {
    if (this.cluster?.trouble) throw new Failure(String(this.cluster.trouble));
    return assemble(this.sources, readEdits(this.side.config.data_dir));
  }

  progress(name: string): JobProgress | undefined {
    const { config, log } = this.side;
    if (!this.hasDaemon) return new ProgressFile(config.data_dir, log).read().get(name);
    return JSON.parse(String(this.ask({ action: "progress", name }))) ?? undefined;
  }

  /** With `test`, the edit is made on a copy that is thrown away. */
  edit<T>({ persist, test }: { persist: boolean; test: boolean }, change: (pen: Pen) => T): T {
    const { role, config } = this.side;
    if (!persist && !this.hasDaemon)
      throw new Failure(`persist=False changes only a running ${role}'s schedule. ${this.absence}`);
    if (this.cluster?.trouble) throw new Failure(String(this.cluster.trouble));
    if (this.cluster && !persist)
      throw new Failure("persist=False does not work in a cluster, whose masters share one schedule.");
    const apply = (edits: Edits) => change(this.penFor(edits, persist));
    if (test) return apply(readEdits(config.data_dir));
    const answer = changeEdits(config.data_dir, apply);
    try {
      const trouble = this.hasDaemon && asDict(this.ask({ action: "sources" })).get("trouble");
      if (trouble) throw new Failure(String(trouble));
    } catch (error) {
      // The edit is made. The daemon watches the file, and is told only so that it has followed when this returns.
      if (!(error instanceof Failure)) throw error;
      if (this.cluster)
        throw new Failure(`The change is in this master's file, and is yet to reach the cluster. ${error.message}`);
    }
    return answer;
  }

  private penFor(edits: Edits, persist: boolean): Pen {
    const { sources } = this;
    const { saved, passing } = edits;
    if (sources.runId !== undefined && sources.runId !== edits.runId) {
      passing.clear();
      edits.runId = sources.runId;
    }
    const at = Date.now();
    const amend = (layer: Dict, name: string, fields: Dict) =>
      layer.set(name, new Map([...(fields.has("job") ? [] : asDict(layer.get(name))), ...fields]));
    function put(layer: Dict, name: string, fields: Dict): void {
      const hidesNothing = layer === saved && fields.get("job") === null && !fields.has("over");
      if (hidesNothing) layer.delete(name);
      else amend(layer, name, fields);
    }
    return {
      schedule: assemble(sources, edits),
      write(name, job) {
        const base = declared(sources, name);
        put(persist ? saved : passing, name, dict({ job, at, over: base?.given, source: base?.source }));
        if (persist) passing.delete(name);
      },
      setEnabled(name, enabled) {
        const isOnlyPassing =
          isDict(asDict(passing.get(name)).get("job")) && !saved.has(name) && !declared(sources, name);
        if (persist && !isOnlyPassing) put(saved, name, dict({ enabled, at }));
        if (!persist || passing.has(name)) put(passing, name, dict({ enabled, at }));
      },
      saveAll() {
        if (sources.runId === undefined) return;
        for (const [name, fields] of passing) put(saved, String(name), asDict(fields));
        passing.clear();
      },
    };
  }
}
