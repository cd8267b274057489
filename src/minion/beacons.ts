// Holds the minion's beacons, and passes their events to the master. The work is done in a process of their own.
import type { Outbox } from "../beacons/outbox.ts";
import type { Supervisor } from "../beacons/supervisor.ts";
import { active, switched } from "../beacons/table.ts";
import { Encoded } from "../value/codec.ts";
import { asDict, type Dict, dict, equals, isDict, isTruthy, typeName, type Value } from "../value/value.ts";
import type { Duty, DutyParts } from "./duty.ts";

export async function startBeacons(parts: DutyParts): Promise<Duty> {
  const { config, reloads, clock, log, pillar, standby, request } = parts;
  const own = new Map(tableIn("configuration", config.beacons));
  let fromPillar = tableIn("pillar", pillar.get("beacons"));
  let running: { supervisor: Supervisor; outbox: Outbox } | undefined;
  let isClosed = false;

  function tableIn(source: string, value: Value): Dict {
    if (isTruthy(value) && !isDict(value))
      log.error(`The ${source}'s beacons are left out: 'beacons' must be a mapping, not a ${typeName(value)}.`);
    return asDict(value);
  }

  function load() {
    const { Outbox }: typeof import("../beacons/outbox.ts") = require("../beacons/outbox.ts");
    const { Supervisor }: typeof import("../beacons/supervisor.ts") = require("../beacons/supervisor.ts");
    const outbox = new Outbox(
      ({ tag, data }) => request("events.fire", dict({ tag, data: new Encoded(data) })),
      clock,
      log,
    );
    const onSpent = (name: string) => own.has(name) && void edit(new Map([[name, switched(own.get(name), false)]]));
    const onEvent = outbox.add.bind(outbox);
    return {
      outbox,
      supervisor: new Supervisor({
        get options() {
          return config.options;
        },
        clock,
        log,
        onEvent,
        onSpent,
      }),
    };
  }

  async function follow(): Promise<void> {
    const beacons = isClosed || standby.isOn ? new Map() : active({ own, pillar: fromPillar });
    if (beacons.size > 0) running ??= load();
    await running?.supervisor.run(beacons);
  }

  /** It answers once the change is in force. */
  async function edit(changes: Dict): Promise<null> {
    for (const [name, definition] of changes) own.set(name, definition);
    await follow();
    return null;
  }

  pillar.onChange("beacons", () => {
    fromPillar = tableIn("pillar", pillar.get("beacons"));
    void follow();
  });
  standby.onChange(() => void follow());
  // An edit that was not saved outlasts a reload, unless the files have changed that beacon.
  reloads.follow("any", ({ before, changed }) => {
    const earlier = asDict(before.beacons);
    const configured = changed.has("beacons") ? tableIn("configuration", config.beacons) : earlier;
    for (const name of earlier.keys()) if (!configured.has(name)) own.delete(name);
    for (const [name, definition] of configured)
      if (!earlier.has(name) || !equals(earlier.get(name) ?? null, definition)) own.set(name, definition);
    void follow();
  });
  void follow();

  return {
    operations: {
      async "beacons.list"() {
        await running?.supervisor.settled;
        return dict({ own, pillar: fromPillar });
      },
      "beacons.edit": edit,
    },
    onLink: () => void running?.outbox.send(),
    close() {
      isClosed = true;
      void follow();
      running?.outbox.close();
    },
  };
}
