// A master that serves Salt minions, our client for it, and a listener to its events.
import { dirname } from "node:path";
import { decode } from "../../src/value/codec.ts";
import { MasterClient } from "../../src/wire/master-client.ts";
import { Fleet, until } from "../support/fleet.ts";
import { SaltClient } from "./client.ts";
import { bridgeSettings } from "./salt.ts";

export async function startRig({ master = {}, files = {}, minions = [], start = Fleet.start } = {}) {
  const ports = bridgeSettings();
  const fleet = await start({ master: { ...ports, ...master }, files, minions });
  const client = new SaltClient(fleet, ports);
  const listener = new MasterClient(dirname(fleet.master.socketPath));
  const events = [];
  const attached = Promise.withResolvers();
  const onItem = ({ tag }, body) =>
    tag ? events.push({ tag, ...Object.fromEntries(decode(body)) }) : attached.resolve();
  listener.call("events.listen", { pattern: "*" }, { onItem }).catch(() => {});
  await attached.promise;
  return {
    fleet,
    client,
    ports,
    events,
    hears: (check) => until("an event", () => events.find(check)),
    /** Resolves to the reply, once the master has logged this of the request. */
    async refused(cause, send) {
      // The master logs at most 50 warnings a second.
      await Bun.sleep(30);
      const { process } = fleet.master;
      const mark = process.stderr.length;
      const reply = await send();
      await until(
        () => `'${cause}' in:\n${process.stderr.slice(mark)}`,
        () => process.stderr.includes(cause, mark),
        10_000,
      );
      return reply;
    },
    async [Symbol.asyncDispose]() {
      listener[Symbol.dispose]();
      await client[Symbol.asyncDispose]();
      await fleet[Symbol.asyncDispose]();
    },
  };
}
