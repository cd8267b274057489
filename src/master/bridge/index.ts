// Serves Salt's own minions, as one more adapter onto the master's jobs, keys, pillar, files and events.
import { limits } from "../../config/limits.ts";
import { every } from "../../host/clock.ts";
import { ensureSaltMasterKey } from "../../wire/salt-keys.ts";
import type { Core } from "../core.ts";
import { listening } from "../listening.ts";
import type { Gate } from "../operations/gate.ts";
import { Deliveries } from "./deliveries.ts";
import { RequestServer } from "./request-server.ts";
import { MasterRsa } from "./rsa.ts";
import { Sessions } from "./sessions.ts";

export type Bridge = ReturnType<typeof startBridge>;

export function startBridge(core: Core, gate: Gate, address: string) {
  const { config, clock } = core;
  const rsa = new MasterRsa(ensureSaltMasterKey(config.pki_dir));
  const sessions = new Sessions(core, rsa);
  const deliveries = listening(
    "publish_port",
    address,
    config.publish_port,
    () => new Deliveries(core, rsa, sessions, address),
  );
  const parts = { core, gate, rsa, sessions, deliveries, address };
  const requests = listening("ret_port", address, config.ret_port, () => new RequestServer(parts));
  const renewal = every(clock, limits.saltKeyLifeMs, () => sessions.renewShared());
  return {
    addressOf: (id: string) => deliveries.addressOf(id),
    /** The minion still knows the shared key, so that is renewed. */
    withdraw(id: string, reason: string) {
      deliveries.drop(id, reason);
      if (sessions.drop(id)) sessions.renewShared();
    },
    async close() {
      renewal.cancel();
      deliveries.close();
      await requests.close();
    },
  };
}
