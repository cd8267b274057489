// The beacons' process. It runs what the minion names, until its socket closes.
import { limits } from "../config/limits.ts";
import { type MinionConfig, minionConfig } from "../config/minion.ts";
import type { Context } from "../declare/context.ts";
import { callFunction } from "../declare/function.ts";
import { CHILD_FD } from "../host/child.ts";
import { every, systemClock } from "../host/clock.ts";
import { addon } from "../host/native/load.ts";
import { decodeDict } from "../value/codec.ts";
import { explain } from "../value/failure.ts";
import { str } from "../value/repr.ts";
import { asDict, type Dict, equals, type Value } from "../value/value.ts";
import { pack, unpack } from "../wire/frame.ts";
import { LOCAL_LIMITS } from "../wire/local-server.ts";
import { readDefinition } from "./definition.ts";
import type { Report } from "./messages.ts";
import { RunningBeacon } from "./running.ts";

export function serveBeacons(contextFor: (config: MinionConfig) => Context): Promise<void> {
  const clock = systemClock(() => performance.now());
  const ended = Promise.withResolvers<void>();
  /** One that could not start is kept too, so that it is logged only once. */
  const known = new Map<Value, { definition: Value; running: RunningBeacon | undefined }>();
  let current: { readonly options: Dict; readonly context: Context } | undefined;

  const connection = addon().openFramed(CHILD_FD, LOCAL_LIMITS, {
    onFrame(bytes) {
      const order = decodeDict(unpack(bytes).body);
      follow(asDict(order.get("beacons")), contextWith(asDict(order.get("options"))));
      report({ type: "ready" });
    },
    onDrain() {},
    onClose: () => ended.resolve(),
  });

  function report(message: Report, body?: Uint8Array): void {
    connection.write(pack(message, body));
  }

  /** The options change when the minion reloads them. */
  function contextWith(options: Dict): Context {
    if (current && equals(current.options, options)) return current.context;
    const context = contextFor(minionConfig(options));
    if (context.config.loop_interval !== current?.context.config.loop_interval) follow(new Map(), context);
    current = { options, context };
    return context;
  }

  /** A beacon whose definition is the same carries on, with what it has seen. */
  function follow(beacons: Dict, context: Context): void {
    for (const [name, { definition, running }] of known) {
      if (beacons.has(name) && equals(definition, beacons.get(name) ?? null)) continue;
      running?.stop();
      known.delete(name);
    }
    for (const [name, definition] of beacons) {
      if (!known.has(name)) known.set(name, { definition, running: start(str(name), definition, context) });
    }
  }

  function start(name: string, definition: Value, context: Context): RunningBeacon | undefined {
    let reason = `A minion runs at most ${limits.beaconsMax}.`;
    try {
      const beacon = readDefinition(name, definition, (fun) => context.registry.findFunction(fun) !== undefined);
      const call = (fun: string, args: Value[]) => callFunction(current?.context ?? context, fun, args);
      const hasRoom = [...known.values()].filter(({ running }) => running).length < limits.beaconsMax;
      if (hasRoom) return new RunningBeacon(beacon, { config: context.config, clock, call, report });
    } catch (error) {
      reason = explain(error);
    }
    report({ type: "log", level: "error", beacon: name, text: `A beacon is left out. ${reason}` });
    return undefined;
  }

  every(clock, limits.beaconHeartbeatMs, () => report({ type: "alive" }));
  return ended.promise;
}
