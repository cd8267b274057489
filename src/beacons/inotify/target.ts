// One configured path. inotify follows inodes, so the way to the path is watched too, to learn when it leads elsewhere.
import { lstatSync, readdirSync, readlinkSync, statSync } from "node:fs";
import { join } from "node:path";
import { IN, type InotifyEvent, type Subscription } from "../../host/inotify.ts";
import { unlessRefused } from "../../host/system-file.ts";
import type { Batch, Change } from "./batch.ts";
import type { Rule } from "./rules.ts";

const ARRIVES = IN.CREATE | IN.MOVED_TO;
const LEAVES = IN.DELETE | IN.MOVED_FROM;
const WRITES = IN.MODIFY | IN.CLOSE_WRITE;
const SELF = IN.DELETE_SELF | IN.MOVE_SELF | IN.IGNORED;
/** The kernel's own limit on the links in a path. */
const LINKS_MAX = 40;

export interface TargetParts {
  readonly batch: Batch;
  /** Undefined if the path cannot be watched. */
  subscribe(path: string, mask: number, listener: (event: InotifyEvent) => void): Subscription | undefined;
  /** Whether the event in hand happened during a state run that is to be left out. */
  isMuted(): boolean;
  during(work: () => void): void;
}

export class Target {
  private way: Subscription[] = [];
  /** The path itself, and the folders below it. */
  private readonly watched = new Map<string, Subscription>();
  private isFolder = false;
  private hasExisted = false;
  /** The first half of the latest rename. */
  private moved: { cookie: number; path: string; wasWatched: boolean } | undefined;

  constructor(
    private readonly rule: Rule,
    private readonly parts: TargetParts,
  ) {}

  /** Watches what is there now, even if the events that led to it were lost. */
  look(descends = this.rule.recurse): void {
    const old = [...this.watched.keys()];
    this.follow();
    if (this.isFolder) this.descend(this.rule.path, descends, false);
    for (const path of old) if (!unlessRefused(() => statSync(path))) this.unwatch(path);
    this.hasExisted ||= this.watched.has(this.rule.path);
  }

  overflowed(): void {
    const { path, recurse, auto_add } = this.rule;
    this.report({ tag: path, path, mask: IN.Q_OVERFLOW });
    this.look(recurse || auto_add);
  }

  /** The old watches go only once the new are in place, so that nothing falls between. */
  private follow(): void {
    const { path } = this.rule;
    const [oldWay, before] = [this.way, this.watched.get(path)?.watch];
    this.way = [];
    this.watchWay();
    for (const step of oldWay) step.cancel();
    const now = this.watch(path);
    if (now !== before) this.unwatchBelow(path);
    if (now !== undefined) this.isFolder = unlessRefused(() => statSync(path).isDirectory()) ?? false;
  }

  /** Resolves the path as the kernel does, watching each folder before looking into it. */
  private watchWay(): void {
    const names = this.rule.path.split("/").filter(Boolean);
    for (let folder = "/", links = 0; names.length > 0 && links <= LINKS_MAX; ) {
      const name = names.shift() ?? "";
      const isLast = names.length === 0;
      const step = this.parts.subscribe(folder, ARRIVES | LEAVES | IN.ONLYDIR, (event) => {
        if (event.mask & IN.UNMOUNT || (event.name === name && event.mask & (ARRIVES | LEAVES)))
          this.parts.during(() => this.onWay(event.mask, isLast));
      });
      if (step) this.way.push(step);
      const next = join(folder, name);
      const found = unlessRefused(() => lstatSync(next));
      if (!found) return;
      const link = found.isSymbolicLink() ? unlessRefused(() => readlinkSync(next)) : undefined;
      if (link === undefined) folder = next;
      else {
        links++;
        names.unshift(...link.split("/").filter(Boolean));
        if (link.startsWith("/")) folder = "/";
      }
    }
  }

  private onWay(mask: number, isLast: boolean): void {
    const { path, recurse, auto_add } = this.rule;
    const before = this.watched.get(path)?.watch;
    this.follow();
    const now = this.watched.get(path)?.watch;
    if (now === undefined) {
      if (before !== undefined || (isLast && mask & LEAVES)) this.reportRemoval(mask);
      return;
    }
    if (now !== before || (isLast && mask & ARRIVES)) this.reportArrival(mask, before !== undefined);
    if (now !== before && this.isFolder) this.descend(path, recurse || auto_add, true);
    this.hasExisted = true;
  }

  /** It is always reported, by the nearest thing that the mask has, since the kernel reports a lost watch too. */
  private reportRemoval(cause: number): void {
    const moves = cause & IN.MOVED_FROM ? [IN.MOVE_SELF, IN.MOVED_FROM] : [];
    const bit = [...moves, IN.DELETE_SELF, IN.DELETE].find((each) => each & this.rule.mask) ?? IN.IGNORED;
    this.reportOwn(cause & IN.UNMOUNT || bit, true);
  }

  private reportArrival(cause: number, isReplacement: boolean): void {
    const { path, mask } = this.rule;
    const writes = this.isFolder ? [] : [IN.MODIFY, IN.CLOSE_WRITE].filter((bit) => bit & mask);
    const others = [cause & ARRIVES, IN.CREATE, ...(isReplacement ? [IN.DELETE_SELF, IN.ATTRIB] : [])];
    const other = writes.length === 0 || !this.hasExisted ? others.find((bit) => bit & mask) : undefined;
    if (writes.length > 0 && !this.parts.isMuted()) this.parts.batch.forget(path, ({ isRemoval }) => isRemoval);
    for (const bit of other ? [other, ...writes] : writes) this.reportOwn(bit, false);
  }

  private reportOwn(bit: number, isRemoval: boolean): void {
    const { path } = this.rule;
    this.report({ tag: path, path, mask: bit | (this.isFolder ? IN.ISDIR : 0), isRemoval });
  }

  private watch(path: string): number | undefined {
    const { mask } = this.rule;
    const isTop = path === this.rule.path;
    const needed = ARRIVES | LEAVES | (mask & IN.MODIFY ? IN.CLOSE_WRITE : 0);
    const flags = isTop ? 0 : IN.ONLYDIR | IN.DONT_FOLLOW;
    const subscription = this.parts.subscribe(path, mask | needed | flags, (event) => this.onEvent(path, event));
    this.unwatch(path);
    if (subscription) this.watched.set(path, subscription);
    return subscription?.watch;
  }

  private unwatch(path: string): void {
    this.watched.get(path)?.cancel();
    this.watched.delete(path);
  }

  private unwatchBelow(folder: string): void {
    const start = join(folder, "/");
    for (const path of this.watched.keys()) if (path !== folder && path.startsWith(start)) this.unwatch(path);
  }

  /** In a new folder, what was made before the watch was in place is reported as if it had been seen. */
  private descend(folder: string, descends: boolean, isNew: boolean): void {
    if (!descends && !isNew) return;
    for (const entry of unlessRefused(() => readdirSync(folder, { withFileTypes: true })) ?? []) {
      const path = join(folder, entry.name);
      if (this.rule.excludes(path)) continue;
      const bits = entry.isDirectory() ? [IN.CREATE | IN.ISDIR] : [IN.CREATE, IN.MODIFY, IN.CLOSE_WRITE];
      for (const mask of isNew ? bits : []) if (mask & this.rule.mask) this.report({ tag: folder, path, mask });
      if (descends && entry.isDirectory() && this.watch(path) !== undefined) this.descend(path, true, isNew);
    }
  }

  private onEvent(tag: string, { mask, cookie, name }: InotifyEvent): void {
    const { batch } = this.parts;
    const path = join(tag, name);
    if (tag === this.rule.path && name === "") {
      if (mask & IN.UNMOUNT) this.parts.during(() => this.onWay(mask, false));
      // The folder above tells of these.
      if (mask & (SELF | IN.UNMOUNT)) return;
    }
    if (mask & IN.IGNORED) this.unwatch(tag);
    if (mask & this.rule.mask || mask & IN.UNMOUNT) this.report({ tag, path, mask });
    if (mask & WRITES) batch.setOpen(path, (mask & IN.MODIFY) !== 0);
    if (mask & IN.MOVED_FROM) this.moved = { cookie, path, wasWatched: this.watched.has(path) };
    const from = mask & IN.MOVED_TO && this.moved?.cookie === cookie ? this.moved : undefined;
    if (mask & IN.ISDIR) this.parts.during(() => this.onFolder(path, mask, from?.wasWatched ?? false));
    else if (mask & IN.MOVED_TO && !(this.rule.mask & IN.MOVED_TO)) this.onRenamed(tag, path, from?.path);
  }

  private onFolder(path: string, mask: number, wasWatched: boolean): void {
    if (mask & IN.MOVED_FROM) {
      this.unwatchBelow(path);
      this.unwatch(path);
    }
    const isWanted = mask & ARRIVES && (wasWatched || this.rule.auto_add) && !this.rule.excludes(path);
    if (isWanted && this.watch(path) !== undefined) this.descend(path, true, !wasWatched);
  }

  /** A file that is renamed into place has been written. The name under which it was prepared is of no interest. */
  private onRenamed(tag: string, path: string, draft: string | undefined): void {
    const writes = [IN.MODIFY, IN.CLOSE_WRITE].filter((bit) => bit & this.rule.mask);
    const isReported = writes.length > 0 && !this.parts.isMuted() && !this.rule.excludes(path);
    if (draft && isReported) this.parts.batch.forget(draft, ({ mask }) => (mask & (IN.CREATE | WRITES)) !== 0);
    for (const mask of writes) this.report({ tag, path, mask });
  }

  private report(change: Change): void {
    if (!this.parts.isMuted() && !this.rule.excludes(change.path)) this.parts.batch.add(change);
  }
}
