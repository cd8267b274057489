// A move's steps on the host. Each can be repeated, and none stops one daemon unless the other is up.
import { mkdirSync } from "node:fs";
import { dirname } from "node:path";
import { limits } from "../../config/limits.ts";
import { minionConfig } from "../../config/minion.ts";
import { lockFile } from "../../host/daemon.ts";
import { Failure } from "../../value/failure.ts";
import type { HostStep, StepResult } from "../../wire/move-operations.ts";
import { lockHost } from "../install/apply.ts";
import { DEFAULT_BIN_DIR, Layout } from "../install/layout.ts";
import { linkReport } from "../install/report.ts";
import { presentOptions } from "../install/settings.ts";
import { isSaltRunning, startSalt, startUnmanagedSaltbox, stopSalt, stopSaltbox } from "./daemons.ts";
import { notesOnReturn } from "./findings.ts";
import { apply, installPlan, planMove, prepare } from "./prepare.ts";
import { readRecord } from "./record.ts";

/** `request` is a `Preparation`, or for `stop-salt` the milliseconds to wait for Salt's jobs. */
export async function takeStep(step: HostStep, rootDir: string, request: string): Promise<StepResult> {
  const layout = new Layout("minion", { rootDir, binDir: DEFAULT_BIN_DIR });
  if (layout.root === "/" && process.geteuid?.() !== 0) throw new Failure("The minion does not run as root.");
  if (step === "check") return { notes: planMove(layout, request).plan.notes };
  // The step of a runner that was killed may still be under way.
  const path = layout.under("/run/saltbox-move.lock");
  mkdirSync(dirname(path), { recursive: true });
  using turn = await lockFile(path, limits.serviceStartMsMax);
  if (!turn) throw new Failure("Another step of a move is under way on this host.");
  using _lock = lockHost(layout);
  if (step === "prepare") return await prepare(layout, request);

  const salt = readRecord(layout);
  // This one needs no settings, so that broken ones cannot bar the way back.
  if (step === "start-salt") return await startSalt(layout, salt).then(() => ({}));
  const config = minionConfig(presentOptions(layout));
  switch (step) {
    case "start-saltbox":
      apply(installPlan(layout, new Map(), true));
      await startUnmanagedSaltbox(layout, config.sock_dir, salt);
      return {};
    case "stop-salt": {
      const { state, text } = await linkReport(config.sock_dir);
      if (state !== "connected") throw new Failure(`salt-minion stays, since saltbox is not connected. ${text}`);
      // It may have been started by hand, and must be there after the next boot too.
      apply({ steps: installPlan(layout, new Map(), false).steps.filter(({ op }) => op === "link"), notes: [] });
      return { hasStopped: await stopSalt(salt, Number(request) || 0) };
    }
    case "stop-saltbox": {
      if (!isSaltRunning(salt)) throw new Failure("saltbox stays, since salt-minion is not running.");
      // Likewise.
      await startSalt(layout, salt);
      return { hasStopped: await stopSaltbox(layout, config.sock_dir), notes: notesOnReturn(config, salt.configDir) };
    }
  }
}
