// Starts the reactor. A master with no rules loads none of it.

import type { MasterConfig } from "../../config/master.ts";
import { type ReactorRule, reactorRules } from "../../config/reactor.ts";
import { Failure, messageOf } from "../../value/failure.ts";
import type { Core } from "../core.ts";
import type { Intake } from "./intake.ts";

export interface Reactor {
  /** The events that have reactions still to start. */
  waiting(): number;
  close(): void;
}

const PAGE_LENGTH = 1000;

export async function startReactor(core: Core): Promise<Reactor> {
  const { cluster, log } = core;
  let intake: Intake | undefined;
  let inForce: readonly ReactorRule[] = [];
  let dropping = Promise.resolve();
  function use(rules: readonly ReactorRule[]): void {
    inForce = rules;
    if (!intake && rules.length === 0) return;
    intake ??= new (require("./intake.ts") as typeof import("./intake.ts")).Intake(core);
    intake.setRules(rules);
    core.events.keeper = intake;
    intake.wake();
  }
  function wake(): void {
    if (intake) intake.wake();
    else if (core.leads())
      dropping = dropping.then(() => dropStoredEvents(core)).catch((error) => log.error(messageOf(error)));
  }
  use(rulesOf(core.config));
  wake();
  await dropping;
  cluster?.onNews((change) => change.op === "addEvent" && wake());
  cluster?.onChange(() => {
    if (cluster.trouble === undefined) return wake();
    // The next leader starts again from the store.
    intake?.close();
    intake = undefined;
    use(inForce);
  });
  core.reloads.prepare(({ next, changed }) => {
    const rules = rulesOf(next);
    return () => {
      if (changed.size > 0) intake?.responder.renewWorkers();
      use(rules);
    };
  });
  return { waiting: () => intake?.waiting() ?? 0, close: () => intake?.close() };
}

const rulesOf = ({ reactor }: MasterConfig) => (typeof reactor === "string" ? rulesIn(reactor) : reactor);

function rulesIn(path: string): ReactorRule[] {
  const { loadYaml }: typeof import("../../formats/yaml/load.ts") = require("../../formats/yaml/load.ts");
  const { readText }: typeof import("../../host/text-file.ts") = require("../../host/text-file.ts");
  try {
    return reactorRules.read(path, loadYaml(readText(path), path));
  } catch (error) {
    throw new Failure(`Cannot use the file that 'reactor' names: ${messageOf(error)}`);
  }
}

/** An earlier configuration may have left some. */
async function dropStoredEvents({ store, log }: Core): Promise<void> {
  let count = 0;
  for (let page = await store.events(0, PAGE_LENGTH); page.length > 0; page = await store.events(0, PAGE_LENGTH)) {
    await store.write(page.map(({ number }) => ({ op: "deleteEvent", number })));
    count += page.length;
  }
  if (count > 0) log.warning("Dropped the events that waited for reactions, since 'reactor' has no rules.", { count });
}
