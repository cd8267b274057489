// Carries out a plan. Every file is drafted before any is put in place, so a full disk changes nothing, and a later
// failure is undone. Each step is atomic, so after a kill the next plan is simply what remains.
import { linkSync, mkdirSync, renameSync, rmdirSync, rmSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { writeNewFile } from "../../host/atomic-file.ts";
import { tryLockFile } from "../../host/daemon.ts";
import { entryAt, missingParents } from "../../host/entry.ts";
import { syncFolder } from "../../host/private-files.ts";
import { isExecutable } from "../../host/program-path.ts";
import { unlessRefused } from "../../host/system-file.ts";
import { removeTree } from "../../host/trees.ts";
import { errorCode, Failure, messageOf } from "../../value/failure.ts";
import type { Layout } from "./layout.ts";
import { draftOf, type FileStep, type Plan, type ServiceStep, type Step, undoOf } from "./plan.ts";
import { logSince, outputIfAny, outputOf, systemctl } from "./programs.ts";

const CAUSES: Readonly<Record<string, string>> = {
  ENOSPC: "the disk is full",
  EDQUOT: "the disk quota is used up",
  EROFS: "the file system is read-only",
  EACCES: "this user may not",
};

function changing<T>(path: string, change: () => T): T {
  try {
    return change();
  } catch (error) {
    const code = errorCode(error);
    if (!code) throw error;
    throw new Failure(`Cannot change ${path}: ${CAUSES[code] ?? messageOf(error)}.`, { cause: error });
  }
}

/** Take it before planning, and hold it until the plan has been carried out. */
export function lockHost({ root }: Layout): Disposable {
  if (root === "/" && process.geteuid?.() !== 0)
    throw new Failure("Run this as root, or give --root-dir a folder of your own.");
  process.umask(0o022);
  const path = join(root, "run/saltbox-install.lock");
  const lock = changing(path, () => {
    mkdirSync(dirname(path), { recursive: true });
    return tryLockFile(path);
  });
  if (!lock) throw new Failure("Another install or uninstall is under way on this host. Wait for it to end.");
  return lock;
}

const isFileStep = (step: Step): step is FileStep => step.op === "write" || step.op === "link";

class Change {
  /** In the order to run them. */
  private readonly undos: (() => void)[] = [];
  /** These follow the others, since they need the old files back. */
  private readonly serviceUndos: (() => void)[] = [];

  draft(step: FileStep): void {
    const draft = draftOf(step.path);
    for (const folder of missingParents(step.path)) {
      mkdirSync(folder);
      this.undos.unshift(() => prune(folder));
    }
    rmSync(draft, { force: true });
    this.undos.unshift(() => rmSync(draft, { force: true }));
    if (step.op === "link") {
      symlinkSync(step.target, draft);
      return;
    }
    const old = step.mode === undefined ? entryAt(step.path) : undefined;
    const finish = { mode: step.mode ?? old?.mode, uid: old?.uid, gid: old?.gid, heirOf: old?.path, isDurable: true };
    writeNewFile(draft, step.content, finish);
    if (!step.isProgram) return;
    if (!isExecutable(draft))
      throw new Failure(`Programs cannot run from ${dirname(draft)}, which is mounted noexec. Try another --bin-dir.`);
    outputOf([draft, "--version"]);
  }

  perform(step: Step): void {
    if (step.op === "reload-units") {
      this.serviceUndos.push(() => systemctl("daemon-reload"));
      systemctl("daemon-reload");
    } else if ("unit" in step) this.command(step);
    else if (isFileStep(step)) changing(step.path, () => this.putInPlace(step.path));
    else if (step.op === "prune") prune(step.path);
    else changing(step.path, () => removeTree(step.path));
  }

  /** Returns what could not be undone. */
  undo(): string[] {
    return [...this.undos, ...this.serviceUndos].flatMap((undo) => {
      try {
        undo();
        return [];
      } catch (error) {
        return [messageOf(error)];
      }
    });
  }

  private putInPlace(path: string): void {
    const old = entryAt(path) && undoOf(path);
    if (old) {
      rmSync(old, { force: true });
      linkSync(path, old);
    }
    this.undos.unshift(() => {
      if (old) renameSync(old, path);
      rmSync(old ?? path, { force: true });
    });
    renameSync(draftOf(path), path);
    unlessRefused(() => syncFolder(dirname(path)));
  }

  private command({ op, unit }: ServiceStep): void {
    const startedMs = Date.now();
    if (op === "start") {
      this.undos.unshift(
        () => systemctl("stop", unit),
        () => outputIfAny(["systemctl", "reset-failed", unit]),
      );
    }
    if (op === "restart") this.serviceUndos.push(() => systemctl("restart", unit));
    try {
      systemctl(op, unit);
    } catch (error) {
      throw new Failure(`${unit} did not ${op}:\n${logSince(unit, startedMs) || messageOf(error)}`, { cause: error });
    }
  }
}

function prune(folder: string): void {
  try {
    rmdirSync(folder);
  } catch {
    // Something else is in it.
  }
}

/** Unless it is finished, all is undone at the end of its scope. */
interface Drafted extends Disposable {
  finish(say: (line: string) => void): void;
}

/** `undone` is what a failure says once it has been undone. */
export function draftPlan({ steps }: Plan, undone: string): Drafted {
  const files = steps.filter(isFileStep);
  const isLeftover = (step: Step) => step.op === "remove" && /\.saltbox-(new|old)$/.test(step.path);
  const change = new Change();
  let isOver = false;
  function attempt(work: () => void): void {
    try {
      work();
    } catch (error) {
      isOver = true;
      const faults = change.undo();
      if (!(error instanceof Failure)) throw error;
      const outcome =
        faults.length > 0 ? `Undoing it failed too: ${faults.join("\n")}\n` : files.length > 0 ? `${undone} ` : "";
      throw new Failure(`${error.message}\n${outcome}Put that right, and run this again.`, { cause: error });
    }
  }
  attempt(() => {
    for (const step of steps.filter(isLeftover)) change.perform(step);
    for (const step of files) changing(step.path, () => change.draft(step));
  });
  return {
    finish(say) {
      attempt(() => {
        for (const step of steps.filter((step) => !isLeftover(step))) {
          if (step.says) say(step.says);
          change.perform(step);
        }
      });
      isOver = true;
      for (const { path } of files) rmSync(undoOf(path), { force: true });
    },
    [Symbol.dispose]: () => void (isOver || change.undo()),
  };
}

/** Removals and stops are never undone: a plan of those is finished by running it again. */
export const applyPlan = (plan: Plan, say: (line: string) => void): void =>
  draftPlan(plan, "The install was undone.").finish(say);
