// Installs saltbox beside a running salt-minion. Afterwards it has a key, but neither runs nor starts at boot.
import { createPrivateKey, type KeyObject, sign } from "node:crypto";
import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import * as v from "valibot";
import { minionConfig } from "../../config/minion.ts";
import { entryAt } from "../../host/entry.ts";
import { minionIdentity } from "../../minion/identity.ts";
import { errorCode, Failure } from "../../value/failure.ts";
import { type Dict, dict } from "../../value/value.ts";
import { pinKey, pinnedKeyPath, readPinnedKey } from "../../wire/link-keys.ts";
import { preparationSchema, type StepResult, voucherFor } from "../../wire/move-operations.ts";
import { applyPlan } from "../install/apply.ts";
import { planInstall } from "../install/install.ts";
import type { Layout } from "../install/layout.ts";
import type { Plan } from "../install/plan.ts";
import { serviceState } from "../install/programs.ts";
import { presentOptions, withRoot } from "../install/settings.ts";
import { findSalt, stopSaltbox } from "./daemons.ts";
import { notesOnMove } from "./findings.ts";
import { hasRecord, readRecord, recordStep } from "./record.ts";
import { carriedOptions, settingsSteps } from "./settings.ts";

export const apply = (plan: Plan): void => applyPlan(plan, () => {});

export function installPlan(layout: Layout, settings: Dict, starts: boolean): Plan {
  const [present, wanted, service] = [presentOptions(layout), withRoot(layout, settings), serviceState(layout)];
  return planInstall({ layout, service, present, wanted, saltNames: [], starts, force: false });
}

function readSaltKey(path: string): KeyObject {
  try {
    return createPrivateKey(readFileSync(path));
  } catch (error) {
    throw new Failure(`Cannot read salt-minion's key ${path} (${errorCode(error)}).`);
  }
}

/** It only reads. Whatever stands in the way is a `Failure`. */
export function planMove(layout: Layout, text: string) {
  const { success, output: request } = v.safeParse(v.pipe(v.string(), v.parseJson(), preparationSchema), text);
  if (!success) throw new Failure("This program cannot read the master's request. Serve one of the master's version.");
  if (hasRecord(layout)) readRecord(layout);
  else if (layout.recorded || entryAt(layout.configFile))
    throw new Failure(`This host has a saltbox minion of its own, in ${layout.configDir}. Remove that first.`);
  const salt = findSalt(layout, request);
  const saltKey = readSaltKey(join(request.salt.pki_dir, "minion.pem"));
  const added = { link_port: request.linkPort, join_port: request.joinPort, salt_minion_pidfile: salt.pidFile };
  const options: Dict = new Map([...carriedOptions(salt.configDir), ...dict(added)]);
  const own = dict({ id: request.id });
  // A value that saltbox cannot use stops the move here.
  const config = minionConfig(withRoot(layout, new Map([...options, ...own])));
  const notes = notesOnMove(options, config, request.salt.extension_modules);
  const install = installPlan(layout, own, false).steps.filter(
    (step) => !("path" in step && step.path === layout.bootLink),
  );
  // The record is first, so that a move that is killed here is not taken for someone else's install.
  const steps = [recordStep(layout, salt), ...install, ...settingsSteps(layout, salt.configDir, options)];
  return { request, saltKey, config, plan: { steps, notes } };
}

export async function prepare(layout: Layout, text: string): Promise<StepResult> {
  const { request, saltKey, config, plan } = planMove(layout, text);
  // An earlier try may have left one that cannot connect, and that would go on with its old settings.
  await stopSaltbox(layout, config.sock_dir);
  apply(plan);
  const installed = minionConfig(presentOptions(layout));
  const { publicKey } = minionIdentity(installed).keyPair;
  if (readPinnedKey(installed.pki_dir) !== request.masterKey) {
    rmSync(pinnedKeyPath(installed.pki_dir), { force: true });
    pinKey(installed.pki_dir, request.masterKey);
  }
  const signature = sign("sha256", voucherFor(request.id, request.masterKey, publicKey), saltKey).toString("base64");
  return { notes: [...plan.notes], offer: { publicKey, signature } };
}
