// The job's part in an upgrade: it fetches, checks and stages the program, and waits for the outcome.
import { existsSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { limits } from "../../config/limits.ts";
import type { Context } from "../../declare/context.ts";
import { defineFunction } from "../../declare/function.ts";
import { BlobCache } from "../../files/blob-cache.ts";
import { executableFault } from "../../host/executable.ts";
import { publicUrl } from "../../host/http.ts";
import { isSameFile, type ProgramSwap } from "../../host/program-swap.ts";
import { errorCode, Failure, messageOf } from "../../value/failure.ts";
import { type Dict, dict } from "../../value/value.ts";
import { type Digest, hasDigest, hashFile, verifyDigest } from "../file/digest.ts";
import type { Source } from "../file/source.ts";
import { LocalMinion, probationArgs, type Running } from "./daemon.ts";
import { findProgram, sourceArgs } from "./source.ts";

const holds = (path: string, digest: Digest): boolean => existsSync(path) && hasDigest(path, digest);

/** Both the file that runs and the one that the next start would run. */
export const isInstalled = ({ code, path }: Pick<Running, "code" | "path">, digest: Digest): boolean =>
  hasDigest(code, digest) && (isSameFile(code, path) || holds(path, digest));

const described = ({ version, code }: Running): Dict => dict({ version, sha256: hashFile(code, "sha256") });

export const upgrade = defineFunction({
  doc: "Replace the minion's program, and return when the new one runs. If it does not connect, the old one comes back and the job fails.",
  example: "salt://saltbox/0.2.0",
  args: { ...sourceArgs, ...probationArgs },
  run({ source: url, source_hash, saltenv, timeout, settle }, context) {
    const source = findProgram(context, url, source_hash, saltenv ?? context.config.saltenv ?? "base");
    const digest = source.digest();
    const minion = new LocalMinion(context.config);
    using claim = minion.claim();
    const { running, swap } = claim;
    const old = described(running);
    if (isInstalled(running, digest))
      return dict({
        changed: false,
        comment: `The minion already runs this build of ${running.version}.`,
        old,
        new: old,
      });
    if (running.trouble && running.uptimeMs < limits.upgradeRetryMs && minion.isScheduled(context.job.jid))
      throw new Failure(`A schedule does not upgrade so soon after a rollback. ${running.trouble}`);

    const keepsPrevious = existsSync(swap.program) && !hasDigest(swap.program, digest);
    let after: Running | undefined;
    try {
      minion.ask("staging", dict({ pid: process.pid }));
      stage(context, source, digest, swap, running);
      after = minion.handOver(running, { cause: "upgrade", timeout, settle, keeps_previous: keepsPrevious });
    } finally {
      swap.discard();
    }
    if (!after) {
      // A service manager may be starting it over and over.
      if (keepsPrevious && holds(swap.program, digest)) swap.restore();
      throw new Failure(`The minion did not come back from its upgrade. ${swap.program} is the file from before it.`);
    }
    if (!hasDigest(after.code, digest))
      throw new Failure(
        `The upgrade was interrupted: the minion was stopped, and runs version ${after.version} again.`,
      );
    forgetDownload(context, source);
    const comment = `Upgraded the minion from ${running.version} to ${after.version}.`;
    return dict({ changed: true, comment, old, new: described(after) });
  },
});

function stage(context: Context, source: Source, digest: Digest, swap: ProgramSwap, running: Running): void {
  const label = publicUrl(source.url);
  let step = `fetch ${label} into ${context.config.cachedir}`;
  try {
    const fetched = source.fetch();
    const fault = executableFault(fetched);
    if (fault) throw new Failure(`${label} ${fault}.`);
    step = `write the new program in ${dirname(swap.program)}`;
    swap.stage(fetched, existsSync(swap.program) ? swap.program : running.code);
    verifyDigest(swap.staged, label, digest);
  } catch (error) {
    const code = errorCode(error);
    if (code === undefined) throw error;
    const isFull = code === "ENOSPC" || code === "EDQUOT";
    // The disk must not stay full on our account.
    if (isFull) forgetDownload(context, source);
    throw new Failure(`Cannot ${step}: ${isFull ? "the disk is full" : messageOf(error)}.`, { cause: error });
  }
}

function forgetDownload({ files, config }: Context, { kind, saltenv, path }: Source): void {
  const [entry] = kind === "served" ? files.find(saltenv, [path]) : [];
  if (!entry) return;
  const copy = new BlobCache(join(config.cachedir, "files")).pathOf(entry.hash);
  for (const file of [copy, `${copy}.part`]) rmSync(file, { force: true });
}
