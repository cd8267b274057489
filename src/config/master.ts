// The master's settings, which `saltbox run`, `runner` and `key` use too.
import { hostname } from "node:os";
import { type ArgValues, arg } from "../value/arg.ts";
import { type Dict, isDict } from "../value/value.ts";
import { accessKeys } from "./access-keys.ts";
import { apiKeys } from "./api.ts";
import { bridgeKeys } from "./bridge.ts";
import { clusterKeys } from "./cluster.ts";
import { type Configured, configure } from "./configure.ts";
import { reactorKeys } from "./reactor.ts";
import { masterReturnerKeys } from "./returners.ts";
import { masterScheduleKeys } from "./schedules.ts";
import { sharedKeys } from "./shared.ts";

const permissions = (setting: string, doc: string) =>
  arg.custom(doc, "a mapping from ids to lists of functions", (value) =>
    isDict(value)
      ? (require("./permissions.ts") as typeof import("./permissions.ts")).readPermissions(setting, value)
      : undefined,
  );

export const masterKeys = {
  ...sharedKeys("master"),
  interface: arg.string("The address to listen on.").default("0.0.0.0"),
  auto_accept: arg.boolean("Accept every key that is offered for a new id.").default(false),
  autosign_file: arg.string("Ids to accept unasked: one name, glob or regular expression a line.").optional(),
  autoreject_file: arg.string("Ids to reject unasked, in the same form. It overrides the two above.").optional(),
  pillar_safe_render_error: arg.boolean("Tell a minion only the place and kind of a pillar error.").default(true),
  timeout: arg.number("Seconds to wait for a host that has not confirmed a job or is unreachable.").default(5),
  show_jid: arg.boolean("Print the jid of each job.").default(false),
  cli_summary: arg.boolean("Print a summary after each job.").default(false),
  heartbeat_interval: arg.number("Seconds between heartbeats. A link is dead after three go missing.", 0.1).default(5),
  reconnect_grace: arg.number("Seconds that connected hosts get to come back after a master restart.").default(30),
  presence_events: arg.boolean("Publish events that list the connected minions, and each change.").default(false),
  loop_interval: arg
    .number("With `presence_events`, seconds between the lists while nothing changes.", 0.1)
    .default(60),
  keep_jobs_seconds: arg.number("How long jobs stay in the store; 0 keeps them for ever.").default(86400),
  keep_jobs_bytes: arg.integer("The oldest finished jobs are removed while the store is larger.", 1).default(2 ** 32),
  max_event_size: arg.integer("A larger return is left out of its event; the store has it whole.", 1).default(2 ** 20),
  id: arg.string("The master's name in its own jobs; by default, the host's with `_master` after it.").optional(),
  runner_count_max: arg.integer("How many runners run at once; the rest wait. Nested ones never wait.", 1).default(32),
  peer: permissions(
    "peer",
    "The functions that minions may run on others, by regular expressions over ids.",
  ).optional(),
  peer_run: permissions("peer_run", "The runners that minions may start, in the same form.").optional(),
  mine_get: permissions(
    "mine_get",
    "The mine functions that minions may read, in the same form; by default, all.",
  ).optional(),
  ...accessKeys,
  ...bridgeKeys,
  ...clusterKeys,
  ...apiKeys,
  ...masterScheduleKeys,
  ...reactorKeys,
  ...masterReturnerKeys,
};

export type MasterConfig = ArgValues<typeof masterKeys> & Configured;

export const masterConfig = (given: Dict): MasterConfig => configure(masterKeys, given);

/** As in Salt: the id under which orchestrations run, and get their pillar. */
export const masterId = ({ id }: MasterConfig): string => id ?? `${hostname()}_master`;
