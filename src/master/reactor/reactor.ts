// Starts the reactor. A master with no rules loads none of it.
import { type ReactorRule, reactorRules } from "../../config/reactor.ts";
import { Failure, messageOf } from "../../value/failure.ts";
import type { Core } from "../core.ts";

export interface Reactor {
  /** The events that have reactions still to start. */
  waiting(): number;
  close(): void;
}

const PAGE_LENGTH = 1000;

export async function startReactor(core: Core): Promise<Reactor> {
  const { reactor } = core.config;
  const rules = typeof reactor === "string" ? rulesIn(reactor) : reactor;
  if (rules.length > 0) {
    const { Intake }: typeof import("./intake.ts") = require("./intake.ts");
    const intake = new Intake(core, rules);
    core.events.keeper = intake;
    intake.wake();
    return intake;
  }
  await dropStoredEvents(core).catch((error) => core.log.error(messageOf(error)));
  return { waiting: () => 0, close() {} };
}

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
