// The beacons that tell what is running: `service` and `ps`.
import { existsSync } from "node:fs";
import { allProcesses } from "../host/process-table.ts";
import { arg } from "../value/arg.ts";
import { dict, equals, isTruthy, type Value } from "../value/value.ts";
import { type BeaconEvent, type Kind, type Probe, readEach, readOptions } from "./kind.ts";

const SERVICE_OPTIONS = {
  onchangeonly: arg.boolean("Fire only when the service starts or stops.").default(false),
  emitatstartup: arg.boolean("With onchangeonly, the first reading fires too.").default(true),
  delay: arg.number("With onchangeonly, seconds that a change must last before it fires.").default(0),
  uncleanshutdown: arg.absolutePath("A file that a clean stop removes, such as a pid file.").optional(),
  oncleanshutdown: arg.unsupported("Use uncleanshutdown."),
};

function serviceWatcher(name: string, given: Value): (probe: Probe) => BeaconEvent[] {
  const { onchangeonly, emitatstartup, delay, uncleanshutdown: file } = readOptions(SERVICE_OPTIONS, given);
  let before: Value | undefined;
  let dueAt: number | undefined;

  function isDue(running: Value, nowMs: number): boolean {
    if (before === undefined ? emitatstartup : !equals(before, running)) dueAt = nowMs + delay * 1000;
    before = running;
    if (dueAt === undefined || nowMs < dueAt) return false;
    dueAt = undefined;
    return true;
  }

  return (probe) => {
    const running = probe.call("service.status", name);
    if (running === undefined || (onchangeonly && !isDue(running, probe.nowMs()))) return [];
    const uncleanshutdown = file && !isTruthy(running) ? probe.read(() => existsSync(file)) : undefined;
    return [{ tag: name, data: dict({ [name]: dict({ running, uncleanshutdown }), service_name: name }) }];
  };
}

export const service: Kind = (options) => {
  const { services } = readOptions({ services: arg.dict("Options by service.") }, options);
  const watchers = readEach("service", services, serviceWatcher);
  return { poll: (probe) => watchers.flatMap((watcher) => watcher(probe)) };
};

const processState = arg.oneOf("The state in which it fires.", ["running", "stopped"]);

export const ps: Kind = (options) => {
  const { processes } = readOptions({ processes: arg.dict("A state by process name.") }, options);
  const rules = readEach("process", processes, (name, given) => ({
    name,
    firesIfRunning: processState.read("the state", given) === "running",
  }));
  return {
    poll(probe) {
      const living = probe.read(allProcesses)?.filter(({ state }) => state !== "Z");
      if (!living) return [];
      return rules
        .filter(({ name, firesIfRunning }) => living.some((found) => found.name === name) === firesIfRunning)
        .map(({ name, firesIfRunning }) => ({ data: new Map([[name, firesIfRunning ? "Running" : "Stopped"]]) }));
    },
  };
};
