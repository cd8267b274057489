import { readDefinition } from "../../src/beacons/definition.ts";
import { loadYaml } from "../../src/formats/yaml/load.ts";
import { registry } from "../../src/modules/registry.ts";
import { type Fleet, until } from "../support/fleet.ts";

export const toValue = (data) => loadYaml(JSON.stringify(data), "test");

export const define = (name, definition) =>
  readDefinition(name, toValue(definition), (fun) => registry.findFunction(fun) !== undefined);

/** Gives a function that lists the events so far whose tags start with some text. */
export async function listen(fleet: Fleet) {
  const listener = fleet.background(["runner", "-c", fleet.master.configDir, "state.event"]);
  await until("the listener to attach", async () => (await fleet.master.status()).queues.event_listeners > 0);
  return (start) =>
    listener.stdout
      .split("\n")
      .slice(0, -1)
      .filter((line) => line.startsWith(start))
      .map((line) => ({ ...JSON.parse(line.split("\t")[1]), tag: line.split("\t")[0] }));
}
