// Where `saltbox key` reads and changes keys: at the running master, or else in its store.
import { existsSync } from "node:fs";
import type { MasterConfig } from "../config/master.ts";
import type { KeyRecord } from "../store/records.ts";
import { Unavailable } from "../wire/local.ts";
import { MasterClient } from "../wire/master-client.ts";
import type { KeyAction, KeyRing } from "./keys.ts";

/** A master that is starting has its store before it has its socket. */
const STARTING_MS_MAX = 15_000;
const RETRY_MS = 50;

export const listKeys = (config: MasterConfig): Promise<readonly KeyRecord[]> =>
  atDesk(
    config,
    async (master) => (await master.call("keys.list", undefined)).result,
    async (ring) => ring.list(),
  );

/** Resolves to the keys that were changed, as they were before. */
export const changeKeys = (config: MasterConfig, action: KeyAction, keys: KeyRecord[]): Promise<readonly KeyRecord[]> =>
  atDesk(
    config,
    async (master) => (await master.call("keys.change", { action, keys })).result,
    (ring) => ring.change(action, keys),
  );

/** Neither is held for longer than one request, since an operator may take their time at the prompt. */
async function atDesk<T>(
  { sock_dir, data_dir }: MasterConfig,
  askMaster: (master: MasterClient) => Promise<T>,
  useRing: (ring: KeyRing) => Promise<T>,
): Promise<T> {
  for (const deadline = performance.now() + STARTING_MS_MAX; ; await Bun.sleep(RETRY_MS)) {
    try {
      using master = new MasterClient(sock_dir);
      return await askMaster(master);
    } catch (error) {
      const { openStore, storePath }: typeof import("../store/open.ts") = require("../store/open.ts");
      if (!(error instanceof Unavailable) || !existsSync(storePath(data_dir)) || performance.now() > deadline)
        throw error;
      const store = await openStore(data_dir, 0);
      if (!store) continue;
      const ring = new (require("./keys.ts") as typeof import("./keys.ts")).KeyRing(store, undefined);
      return await ring
        .load()
        .then(() => useRing(ring))
        .finally(() => store.close());
    }
  }
}
