// Stands in for the minion while `saltbox call` needs the master and no daemon runs. Its link is sent no jobs.
import { existsSync } from "node:fs";
import { loadOptions } from "../config/load.ts";
import { type MinionConfig, minionConfig, withOptions } from "../config/minion.ts";
import { CHILD_FD } from "../host/child.ts";
import { systemClock } from "../host/clock.ts";
import { Logger } from "../host/log.ts";
import { addon } from "../host/native/load.ts";
import { decodeDict } from "../value/codec.ts";
import { dict } from "../value/value.ts";
import { readPinnedKey } from "../wire/link-keys.ts";
import { type LocalHandler, LocalServer } from "../wire/local-server.ts";
import { forward } from "./forward.ts";
import { minionIdentity } from "./identity.ts";
import { LinkKeeper } from "./link/keeper.ts";
import { OWN } from "./requester.ts";

/** Resolves when the command has gone. Its first request carries the configuration. */
export function serveAsRelay(): Promise<void> {
  // The command reports what went wrong, from the answers that it gets.
  const log = new Logger("quiet");
  let keeper: LinkKeeper | undefined;
  const handle: LocalHandler = async ({ operation, body }) => {
    if (keeper) return operation.startsWith(OWN) ? {} : await forward(keeper, operation, body);
    const config = withJoinToken(minionConfig(decodeDict(body)));
    const clock = systemClock(addon().bootClockMs);
    const unused = { onWelcome() {}, onJobMessage() {}, onLost() {} };
    keeper = new LinkKeeper({ ...minionIdentity(config), ...unused, config, purpose: "call", clock, log });
    void keeper.run();
    return {};
  };
  return new Promise((resolve) => new LocalServer(handle, log).serve(CHILD_FD, resolve));
}

/** The token is not among the options that were handed over, and without it the first contact would be trusted. */
function withJoinToken(config: MinionConfig): MinionConfig {
  if (readPinnedKey(config.pki_dir) !== undefined || !existsSync(config.config_dir)) return config;
  const { options } = loadOptions("minion", {}, config.config_dir, new Map());
  return withOptions(config, dict({ join_token: options.get("join_token") }));
}
