// Where `saltbox key` and `saltbox token` do their work: at the running master, or else in its store.
import type { MasterConfig } from "../../config/master.ts";
import { Logger } from "../../host/log.ts";
import type { KeyRecord } from "../../store/records.ts";
import type { Store } from "../../store/store.ts";
import { Unavailable } from "../../wire/local.ts";
import { MasterClient } from "../../wire/master-client.ts";
import type { Operation, Params, Results } from "../../wire/operations.ts";
import type { KeyAction, KeyRing } from "./keys.ts";

/** A master that is starting has its store before it has its socket. */
const STARTING_MS_MAX = 15_000;
const RETRY_MS = 50;

export const listKeys = (config: MasterConfig): Promise<readonly KeyRecord[]> =>
  atDesk(
    config,
    async (master) => (await master.call("keys.list", undefined)).result,
    async (store) => (await ringIn(store)).list(),
  );

/** Resolves to the keys that were changed, as they were before. */
export const changeKeys = (config: MasterConfig, action: KeyAction, keys: KeyRecord[]): Promise<readonly KeyRecord[]> =>
  atDesk(
    config,
    async (master) => (await master.call("keys.change", { action, keys })).result,
    async (store) => noted(config, "keys.change", { action, keys }, await (await ringIn(store)).change(action, keys)),
  );

/** Writes the audit entries that the master would have written, and gives the result back. */
export async function noted<Name extends Operation>(
  config: MasterConfig,
  name: Name,
  params: Params<Name>,
  result: Results[Name],
): Promise<Results[Name]> {
  const { AuditLog }: typeof import("../audit/log.ts") = require("../audit/log.ts");
  const { entriesFor }: typeof import("../audit/operations.ts") = require("../audit/operations.ts");
  const audit = new AuditLog(config, new Logger("warning"));
  const actor = { via: "store", uid: process.geteuid?.() } as const;
  for (const [event, details] of entriesFor(name, params, result)) audit.note(event, actor, details);
  await audit.close();
  return result;
}

async function ringIn(store: Store): Promise<KeyRing> {
  const ring = new (require("./keys.ts") as typeof import("./keys.ts")).KeyRing(store, undefined);
  await ring.load();
  return ring;
}

/** Neither is held for longer than one request, since an operator may take their time at the prompt. */
export async function atDesk<T>(
  config: MasterConfig,
  askMaster: (master: MasterClient) => Promise<T>,
  useStore: (store: Store) => Promise<T>,
): Promise<T> {
  for (const deadline = performance.now() + STARTING_MS_MAX; ; await Bun.sleep(RETRY_MS)) {
    try {
      using master = new MasterClient(config.sock_dir);
      return await askMaster(master);
    } catch (error) {
      const { hasStore, visitStore }: typeof import("../../store/open.ts") = require("../../store/open.ts");
      if (!(error instanceof Unavailable) || !hasStore(config) || performance.now() > deadline) throw error;
      const store = await visitStore(config);
      if (!store) continue;
      return await useStore(store).finally(() => store.close());
    }
  }
}
