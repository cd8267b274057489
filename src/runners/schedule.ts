// The master's own schedule, with the functions that a minion has for its.
import { masterKeys } from "../config/master.ts";
import type { FunctionDefinition } from "../declare/function.ts";
import { changing } from "../schedule/changing.ts";
import type { Side } from "../schedule/desk.ts";
import { configuredSchedule } from "../schedule/reread.ts";
import { showing } from "../schedule/showing.ts";
import { asDict } from "../value/value.ts";
import type { RunnerContext, RunnerDefinition } from "./declare.ts";
import { runnerNamed } from "./extensions.ts";

const masterSide = ({ config, log }: RunnerContext): Side => ({
  role: "master",
  config,
  log,
  withoutDaemon() {
    if ((config.store ?? "embedded") !== "embedded")
      log.warning("The master does not answer. Its copy of the schedule is merged with the cluster's when it is back.");
    return { pillar: new Map(), whens: new Map() };
  },
  checkFunction: (name) => void runnerNamed(config, name),
  reread: () => configuredSchedule("master", masterKeys, config.config_dir),
});

/** Direct, so that they work with no master. */
const asRunner = (shared: FunctionDefinition<Side>, example = shared.example): RunnerDefinition => ({
  ...shared,
  example,
  isDirect: true,
  async call(positional, keywords, context) {
    const answer = shared.call(positional, keywords, masterSide(context));
    if (asDict(answer).get("result") === false) context.retcode = 1;
    return answer;
  },
});

export const add = asRunner(changing.add, "nightly function=state.orchestrate job_args=[deploy] when=2:30am");
export const modify = asRunner(changing.modify);
const remove = asRunner(changing.delete);

export { remove as delete };
export const purge = asRunner(changing.purge);
export const enable = asRunner(changing.enable);
export const disable = asRunner(changing.disable);
export const enable_job = asRunner(changing.enable_job);
export const disable_job = asRunner(changing.disable_job);
export const save = asRunner(changing.save);
export const reload = asRunner(changing.reload);
export const run_job = asRunner(changing.run_job);
export const skip_job = asRunner(changing.skip_job);
export const postpone_job = asRunner(changing.postpone_job);
export const list = asRunner(showing.list);
export const is_enabled = asRunner(showing.is_enabled);
export const job_status = asRunner(showing.job_status);
export const show_next_fire_time = asRunner(showing.show_next_fire_time);
