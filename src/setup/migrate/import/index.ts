// Imports a Salt master. All is read and checked before the first change, and Salt's own files are only read.
import type { KeyObject } from "node:crypto";
import { join } from "node:path";
import { type MasterConfig, masterConfig } from "../../../config/master.ts";
import { canonicalPath, entryAt } from "../../../host/entry.ts";
import { ensurePrivateFolder } from "../../../host/private-files.ts";
import { noted } from "../../../master/enrolment/key-desk.ts";
import { databaseOf, hasStore, visitStore } from "../../../store/open.ts";
import { refuseIfUsed, survey } from "../../../store/postgres/survey.ts";
import { KEY_STATES, type KeyRecord } from "../../../store/records.ts";
import type { Store } from "../../../store/store.ts";
import { Failure } from "../../../value/failure.ts";
import type { Dict } from "../../../value/value.ts";
import { canonicalSaltKey, publicKeyOf, readSaltMasterKey, saltKeyPath } from "../../../wire/salt-keys.ts";
import { draftPlan } from "../../install/apply.ts";
import { keepCopy, type Plan, type Step, sweep, textAt } from "../../install/plan.ts";
import { SaltConfig } from "../salt-config.ts";
import { cachedChanges } from "./cache.ts";
import { type KeyPlan, planKeys, readRecord, readSaltKeys, recordPath, recordText } from "./keys.ts";
import { importedFile, importSettings } from "./settings.ts";

export interface ImportRequest {
  readonly from: string;
  readonly configDir: string;
  /** Settings from the command line. */
  readonly settings: Dict;
  /** In place of Salt's `master.pem`. */
  readonly keyFile: string | undefined;
  readonly force: boolean;
  readonly dryRun: boolean;
}

export interface Imported {
  readonly config: MasterConfig;
  /** What was changed, or would be. */
  readonly lines: readonly string[];
  readonly notes: readonly string[];
}

export async function importMaster(request: ImportRequest): Promise<Imported> {
  const { from, configDir, force, dryRun } = request;
  if (canonicalPath(from) === canonicalPath(configDir))
    throw new Failure(`${from} is Salt's folder, which stays as it is. Give -c another.`);
  const salt = new SaltConfig(from, "master");
  const masterKey = checkedMasterKey(salt.pkiDir, request.keyFile);
  const settings = importSettings(salt, configDir, request.settings, force);
  const config = masterConfig(settings.options);
  const notes = [...settings.notes];
  const keys = readSaltKeys(salt.pkiDir, notes);
  const record = recordPath(config.data_dir);
  const last = readRecord(record);
  const files = [importedFile(configDir), saltKeyPath(config.pki_dir), record] as const;
  const steps = [
    ...sweep(files),
    ...planMasterKey(files[1], masterKey, force),
    ...planSignature(salt, config),
    ...replace(files[0], settings.text, "Salt's settings"),
  ];
  const plan: Plan = {
    steps: [...steps, { op: "write", path: record, content: recordText(keys), mode: 0o600 }],
    notes,
  };

  const store = await storeFor(config, dryRun);
  try {
    const keyPlan = planKeys(keys, last, (await store?.keys()) ?? []);
    if (keyPlan.clashes.length > 0)
      notes.push(`These keys were changed in both programs, and saltbox's stand: ${keyPlan.clashes.join(", ")}.`);
    const known = new Map(((await store?.minions()) ?? []).map(({ id, presence }) => [id, presence]));
    for (const { id, state } of keyPlan.removed) if (state !== "denied") known.delete(id);
    const cached = keyPlan.agreed.flatMap((id) => cachedChanges(salt.cacheDir, id, known.get(id), notes));
    if (store && !dryRun) {
      using drafted = draftPlan(plan, "Nothing was imported.");
      await store.write([...keyPlan.changes, ...cached]);
      drafted.finish(() => {});
      await audit(config, keyPlan);
    }
    return { config, lines: [...steps.flatMap(({ says }) => says ?? []), ...describe(keyPlan)], notes };
  } finally {
    await store?.close();
  }
}

function checkedMasterKey(pkiDir: string, keyFile: string | undefined): KeyObject {
  const path = keyFile ?? saltKeyPath(pkiDir);
  const key = readSaltMasterKey(path, "Then give it with --key-file.");
  const published = textAt(join(pkiDir, "master.pub"));
  if (published !== undefined && canonicalSaltKey(published) !== publicKeyOf(key))
    throw new Failure(`${path} does not belong to ${join(pkiDir, "master.pub")}, the key that the minions trust.`);
  return key;
}

function planMasterKey(path: string, key: KeyObject, force: boolean): Step[] {
  if (entryAt(path) && readSaltMasterKey(path).equals(key)) return [];
  if (entryAt(path) && !force)
    throw new Failure(`${path} is another key, which Salt minions may already trust. Add --force to replace it.`);
  return replace(path, String(key.export({ type: "pkcs1", format: "pem" })), "the master's key");
}

/** Minions with `verify_master_pubkey_sign` take no master without it. */
function planSignature({ pkiDir }: SaltConfig, config: MasterConfig): Step[] {
  if (!config.master_sign_pubkey) return [];
  const isMade = config.master_use_pubkey_signature;
  const name = isMade ? config.master_pubkey_signature : `${config.master_sign_key_name}.pem`;
  const [source, target] = [join(pkiDir, name), join(config.pki_dir, name)];
  // The operator has put it there, as for a key that has a passphrase in Salt.
  if (entryAt(target)) return [];
  if (!isMade) readSaltMasterKey(source, `Then put it at ${target}.`);
  const content = textAt(source);
  if (content === undefined) throw new Failure(`'master_use_pubkey_signature' is on, but there is no ${source}.`);
  return replace(target, content, isMade ? "the signature of the master's key" : "the signing key");
}

function replace(path: string, content: string, what: string): Step[] {
  if (textAt(path) === content) return [];
  const write: Step = { op: "write", path, content, mode: 0o600, says: `Write ${what} to ${path}` };
  return entryAt(path) ? [keepCopy(path), write] : [write];
}

/** Undefined for a dry run that finds none. */
async function storeFor(config: MasterConfig, dryRun: boolean): Promise<Store | undefined> {
  const { pki_dir, data_dir } = config;
  const database = databaseOf(config);
  const found = database && (await survey(database));
  if (database) refuseIfUsed(database, found);
  if (dryRun && !(database ? found : hasStore(config))) return undefined;
  for (const folder of dryRun ? [] : [pki_dir, data_dir]) ensurePrivateFolder(folder);
  const store = await visitStore(config);
  if (!store) throw new Failure(`A saltbox master is running on ${data_dir}. Stop it, and import again.`);
  return store;
}

async function audit(config: MasterConfig, { added, removed }: KeyPlan): Promise<void> {
  const inState = (state: string) => added.filter((key) => key.state === state);
  for (const [action, keys] of [
    ["delete", removed],
    ["accept", inState("accepted")],
    ["reject", inState("rejected")],
  ] as const)
    await noted(config, "keys.change", { action, keys }, keys);
}

function describe({ added, removed }: KeyPlan): string[] {
  const line = (verb: string, keys: readonly KeyRecord[]) => {
    const counts = Object.groupBy(keys, ({ state }) => state);
    const parts = KEY_STATES.flatMap((state) => (counts[state] ? `${counts[state].length} ${state}` : []));
    return keys.length > 0 ? [`${verb}: ${parts.join(", ")}`] : [];
  };
  return [...line("Remove the keys that Salt no longer has", removed), ...line("Import keys", added)];
}
