// Restarts the minion in its own process, as an upgrade does.
import { defineFunction } from "../../declare/function.ts";
import { arg } from "../../value/arg.ts";
import { Failure } from "../../value/failure.ts";
import { dict } from "../../value/value.ts";
import { LocalMinion, probationArgs } from "../upgrade/daemon.ts";

const IN_PLACE = "The minion restarts in its own process, and needs no service manager.";

export const restart = defineFunction({
  doc: "Restart the minion, and return when it runs again. A configuration that it could not start with is refused, and a replaced binary that does not connect gives way to the running one.",
  args: {
    systemd: arg.unsupported(IN_PLACE, true),
    win_service: arg.unsupported(IN_PLACE, true),
    schedule_retry: arg.unsupported(IN_PLACE),
    retry_delay: arg.unsupported(IN_PLACE, 180),
    ...probationArgs,
  },
  run({ timeout, settle }, { config }) {
    const minion = new LocalMinion(config);
    using claim = minion.claim();
    const after = minion.handOver(claim.running, { cause: "restart", timeout, settle });
    if (!after) throw new Failure("The minion did not come back from its restart. See its log.");
    const comment = [`The minion has restarted, as version ${after.version}.`];
    return dict({ comment, killed: null, restart: dict(), retcode: 0, service_restart: dict() });
  },
});
