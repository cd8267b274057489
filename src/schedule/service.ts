// The scheduler in a daemon: it follows the schedule file, and answers `schedule.*`. Until there is a job, that is all
// of it that is loaded.
import { existsSync, type FSWatcher, watch } from "node:fs";
import type { Clock } from "../host/clock.ts";
import type { Logger } from "../host/log.ts";
import { ensurePrivateFolder } from "../host/private-files.ts";
import { Failure, messageOf } from "../value/failure.ts";
import { asDict, type Dict, dict, type Value } from "../value/value.ts";
import type { Edits } from "./edits.ts";
import type { Launcher } from "./job.ts";
import { editsFile, editsFolder, progressFile } from "./paths.ts";
import type { ProgressFile } from "./progress.ts";
import type { Scheduler } from "./scheduler.ts";
import type { Sources } from "./sources.ts";

export interface ScheduleSettings {
  readonly data_dir: string;
  readonly sock_dir: string;
  readonly config_dir: string;
  readonly schedule: Dict;
  readonly schedule_returner: readonly string[];
}

interface ServiceParts {
  readonly config: ScheduleSettings;
  readonly clock: Clock;
  readonly log: Logger;
  readonly launcher: Launcher;
  pillar(): Dict;
  whens(): Dict;
  /** Another program runs the schedule for now, so the times that pass are not missed. */
  isHeld?(): boolean;
}

export function watchEdits(dataDir: string, log: Logger, onChange: () => void): FSWatcher | undefined {
  const folder = editsFolder(dataDir);
  const complain = (error: unknown) =>
    log.warning(`Cannot watch ${folder}, so an edit with offline=True waits for the next. ${messageOf(error)}`);
  try {
    ensurePrivateFolder(folder);
    // A rename may be reported under the temporary name, so no name is passed over.
    return watch(folder, onChange).on("error", complain);
  } catch (error) {
    complain(error);
    return undefined;
  }
}

export class ScheduleService {
  private readonly runId = crypto.randomUUID();
  private readonly watcher: FSWatcher | undefined;
  private configured: Dict;
  private loaded: { readonly scheduler: Scheduler; readonly file: ProgressFile } | undefined;
  private edits: Edits | undefined;
  private isClosed = false;

  constructor(private readonly parts: ServiceParts) {
    const { config, log } = parts;
    this.configured = config.schedule;
    this.watcher = watchEdits(config.data_dir, log, () => this.refresh());
    this.refresh();
  }

  /** Takes in whatever has changed in the sources. */
  refresh(): void {
    const { config, log } = this.parts;
    const sources = this.sources();
    const hasFiles = () => [editsFile, progressFile].some((path) => existsSync(path(config.data_dir)));
    if (this.isClosed || !(this.loaded || sources.config.size + sources.pillar.size > 0 || hasFiles())) return;
    const { noEdits, readEdits }: typeof import("./edits.ts") = require("./edits.ts");
    const { assemble }: typeof import("./sources.ts") = require("./sources.ts");
    try {
      this.edits = readEdits(config.data_dir);
    } catch (error) {
      log.error(`${messageOf(error)} The schedule goes on without its changes.`);
    }
    this.loaded ??= this.load();
    const schedule = assemble(sources, this.edits ?? noEdits());
    this.loaded.scheduler.update(this.parts.isHeld?.() ? { ...schedule, enabled: false } : schedule);
  }

  /** The configuration has been read again. */
  reload(): void {
    this.configured = this.parts.config.schedule;
    this.refresh();
  }

  /** One request from `schedule.*`. */
  answer(request: Dict): Value {
    if (this.isClosed) throw new Failure(`The ${this.parts.launcher.role} is stopping.`);
    const [action, name] = [request.get("action"), String(request.get("name"))];
    if (action === "reload") this.configured = asDict(request.get("config"));
    this.refresh();
    const scheduler = this.loaded?.scheduler;
    if (action === "run") return scheduler ? (scheduler.runNow(name) ?? null) : "There are no jobs.";
    if (action === "progress") return JSON.stringify(scheduler?.jobs.get(name)?.progress ?? null);
    const sources = this.sources();
    return dict({ ...sources, returners: [...sources.returners] });
  }

  close(): void {
    this.isClosed = true;
    this.watcher?.close();
    this.loaded?.scheduler.close();
    this.loaded?.file.close();
  }

  private sources(): Sources {
    const { config, pillar, whens } = this.parts;
    const { runId, configured } = this;
    return { pillar: pillar(), config: configured, whens: whens(), returners: config.schedule_returner, runId };
  }

  private load() {
    const { ProgressFile }: typeof import("./progress.ts") = require("./progress.ts");
    const { Scheduler }: typeof import("./scheduler.ts") = require("./scheduler.ts");
    const file = new ProgressFile(this.parts.config.data_dir, this.parts.log);
    const onProgress = () => file.save(() => scheduler.progress());
    const scheduler: Scheduler = new Scheduler({
      ...this.parts,
      earlier: file.read(),
      onProgress,
      random: Math.random,
    });
    return { scheduler, file };
  }
}
