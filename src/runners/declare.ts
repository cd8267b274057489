// How a runner is declared. Runners ask the master over its local socket, so unlike functions they are asynchronous.
import type { MasterConfig } from "../config/master.ts";
import { bind } from "../declare/bind.ts";
import type { JobReporter } from "../declare/context.ts";
import type { Description } from "../declare/function.ts";
import type { Logger } from "../host/log.ts";
import type { HostRecord } from "../store/records.ts";
import type { ArgTable, ArgValues } from "../value/arg.ts";
import type { Dict, Value } from "../value/value.ts";
import type { MasterClient } from "../wire/master-client.ts";

export interface RunnerContext {
  readonly config: MasterConfig;
  readonly master: MasterClient;
  /** Its jid is empty for a runner that runs in the command's process. A look-up has that of the job that asks. */
  readonly job: JobReporter;
  readonly log: Logger;
  /** The return goes into the store and onto the event bus, so it must hold no secret that was not asked for. */
  readonly isStored?: boolean;
  /** A template asks, perhaps once for every minion, so the answer must be quick and start no job. */
  readonly isForTemplate?: boolean;
  /** Non-zero marks the run as failed. */
  retcode: number;
  /** The outputter to use when the user names none. */
  outputter: string | undefined;
  /** A line of the result, for a runner that streams. False means that nobody reads any more. */
  printLine(text: string): boolean;
  notice(text: string): void;
  /** Shows a job's results as they come, as `saltbox run` does. Resolves to whether every host succeeded. */
  attend(jid: string): Promise<boolean>;
}

export interface RunnerDefinition extends Description {
  /** `saltbox runner` runs it in its own process, and makes no job of it. */
  readonly isDirect?: boolean;
  /** Undefined means that the runner has printed all that it had to. */
  call(positional: readonly Value[], keywords: Dict, context: RunnerContext): Promise<Value | undefined>;
}

export const defineRunner = <const Table extends ArgTable>(
  declaration: Description<Table> & { run(args: ArgValues<Table>, context: RunnerContext): Promise<Value | undefined> },
): RunnerDefinition => ({
  ...declaration,
  call: async (positional, keywords, context) => declaration.run(bind(declaration.args, positional, keywords), context),
});

/** For a look-up, or a single request to the master. It needs no record, and must work when the store is full. */
export const defineDirectRunner: typeof defineRunner = (declaration) => ({
  ...defineRunner(declaration),
  isDirect: true,
});

export const byMinion = <Host extends Pick<HostRecord, "minion">>(
  hosts: readonly Host[],
  value: (host: Host) => Value,
): Dict => new Map(hosts.toSorted((a, b) => (a.minion < b.minion ? -1 : 1)).map((host) => [host.minion, value(host)]));
