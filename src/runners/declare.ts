// How a runner is declared. Runners ask the master over its local socket, so unlike functions they are asynchronous.
import type { MasterConfig } from "../config/master.ts";
import { bind } from "../declare/bind.ts";
import type { Description } from "../declare/function.ts";
import type { HostRecord } from "../store/records.ts";
import type { ArgTable, ArgValues } from "../value/arg.ts";
import type { Dict, Value } from "../value/value.ts";
import type { MasterClient } from "../wire/master-client.ts";

export interface RunnerContext {
  readonly config: MasterConfig;
  readonly master: MasterClient;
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
  /** Undefined means that the runner has printed all that it had to. */
  call(positional: readonly Value[], keywords: Dict, context: RunnerContext): Promise<Value | undefined>;
}

export const defineRunner = <const Table extends ArgTable>(
  declaration: Description<Table> & { run(args: ArgValues<Table>, context: RunnerContext): Promise<Value | undefined> },
): RunnerDefinition => ({
  ...declaration,
  call: async (positional, keywords, context) => declaration.run(bind(declaration.args, positional, keywords), context),
});

export const byMinion = <Host extends Pick<HostRecord, "minion">>(
  hosts: readonly Host[],
  value: (host: Host) => Value,
): Dict => new Map(hosts.toSorted((a, b) => (a.minion < b.minion ? -1 : 1)).map((host) => [host.minion, value(host)]));
