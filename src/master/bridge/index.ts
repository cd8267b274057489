// Serves Salt's own minions, as one more adapter onto the master's jobs, keys, pillar, files and events.
import { limits } from "../../config/limits.ts";
import { every } from "../../host/clock.ts";
import { ensureSaltMasterKey } from "../../wire/salt-keys.ts";
import type { Core } from "../core.ts";
import { listening } from "../listening.ts";
import type { Gate } from "../operations/gate.ts";
import { Copies } from "./copies.ts";
import { Deliveries } from "./deliveries.ts";
import { Environments } from "./environments.ts";
import { RequestServer } from "./request-server.ts";
import { MasterRsa } from "./rsa.ts";
import { Sessions } from "./sessions.ts";
import { signInDesk } from "./sign-in.ts";

export type Bridge = ReturnType<typeof startBridge>;

export function startBridge(core: Core, gate: Gate, address: string) {
  const { config, clock } = core;
  const rsa = new MasterRsa(ensureSaltMasterKey(config.pki_dir));
  const sessions = new Sessions(core, rsa);
  const signIn = signInDesk(core, rsa, sessions);
  const deliveries = listening(
    "publish_port",
    address,
    config.publish_port,
    () => new Deliveries(core, rsa, sessions, address),
  );
  const parts = {
    core,
    gate,
    rsa,
    sessions,
    deliveries,
    signIn,
    address,
    environments: new Environments(core),
    copies: new Copies(core, deliveries),
  };
  const requests = listening("ret_port", address, config.ret_port, () => new RequestServer(parts));
  const renewal = every(clock, limits.saltKeyLifeMs, () => sessions.renewShared());
  return {
    addressOf: (id: string) => deliveries.addressOf(id),
    drop: (id: string, reason: string) => deliveries.displace(id, reason),
    dropEvery: (reason: string) => deliveries.dropEvery(reason),
    withdraw(id: string, reason: string) {
      deliveries.drop(id, reason);
      sessions.drop(id);
      requests.forget(id);
    },
    async close() {
      renewal.cancel();
      deliveries.close();
      await requests.close();
    },
  };
}
