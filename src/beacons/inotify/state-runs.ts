// Whether a state run was in progress when a change was made. The runs' tickets are watched through the same inotify
// instance as the files, so the kernel's order decides, however late the events are read.
import { mkdirSync } from "node:fs";
import { IN, type Inotify, type InotifyEvent, type Subscription } from "../../host/inotify.ts";
import { liveTickets, queueFolder } from "../../state/lock.ts";

/** A run that is killed leaves its ticket behind, but the kernel closes it. */
const ENDS = IN.DELETE | IN.CLOSE_WRITE;
const FOLDER_GONE = IN.IGNORED | IN.MOVE_SELF;

export class StateRuns {
  private tickets = new Set<string>();
  private subscription: Subscription | undefined;

  constructor(
    private readonly inotify: Inotify,
    private readonly dataDir: string,
  ) {}

  get isAnyInProgress(): boolean {
    return this.tickets.size > 0;
  }

  /** Starts afresh from what is there now. */
  look(): void {
    const folder = queueFolder(this.dataDir);
    const old = this.subscription;
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    this.subscription = this.inotify.subscribe(folder, IN.MOVED_TO | IN.MOVE_SELF | ENDS, (event) => this.take(event));
    old?.cancel();
    this.tickets = new Set(liveTickets(folder).map(({ name }) => name));
  }

  private take({ mask, name }: InotifyEvent): void {
    if (mask & FOLDER_GONE) this.look();
    else if (mask & IN.MOVED_TO) this.tickets.add(name);
    else if (mask & ENDS) this.tickets.delete(name);
  }
}
