// Hands finished jobs to their returners. Their code is loaded by the first job that names one.
import { limits } from "../config/limits.ts";
import type { MasterConfig } from "../config/master.ts";
import type { MinionConfig } from "../config/minion.ts";
import { returnerNamesIn } from "../config/returners.ts";
import type { Clock } from "../host/clock.ts";
import type { Logger } from "../host/log.ts";
import type { ReturnerQueue } from "../returners/queue.ts";
import { decode } from "../value/codec.ts";
import { Failure, messageOf } from "../value/failure.ts";
import { encodedField } from "../wire/checked.ts";
import type { Journal } from "./journal.ts";
import type { Order } from "./order.ts";
import type { Finished } from "./table.ts";

interface DispatchParts {
  readonly config: MasterConfig | MinionConfig;
  readonly journal: Journal;
  readonly clock: Clock;
  readonly log: Logger;
}

/** What it gives never throws, since the return's own delivery comes next. */
export function returnerDispatch({ config, journal, clock, log }: DispatchParts) {
  let queue: ReturnerQueue | undefined;
  return ({ jid, fun, own }: Order, call: Uint8Array, { outcome, body }: Finished): void => {
    try {
      const standing = "return" in config ? config.return : [];
      // As in Salt, a schedule has only the returners that it names.
      const named = [...namesIn(call), ...(own?.origin.kind === "schedule" ? [] : standing)];
      if (named.length === 0) return;
      const { knownReturners }: typeof import("../returners/names.ts") = require("../returners/names.ts");
      const names = knownReturners(named, jid, log);
      if (names.length === 0) return;
      const { ReturnerQueue }: typeof import("../returners/queue.ts") = require("../returners/queue.ts");
      queue ??= new ReturnerQueue(config, clock, log);
      queue.add({ jid, fun, outcome, names, call }, body, journal.path(jid, "return"));
    } catch (error) {
      log.error(`The job's returners did not run: ${messageOf(error)}`, { jid });
    }
  };
}

function namesIn(call: Uint8Array): string[] {
  const field = encodedField(call, "ret")?.bytes;
  if (!field) return [];
  const names = field.length <= limits.returnerNamesBytesMax ? returnerNamesIn(decode(field) ?? "") : undefined;
  if (names) return names;
  throw new Failure(`'ret' must be their names, in ${limits.returnerNamesBytesMax} bytes at most.`);
}
