// The master's record of connections, on real descriptors that are closed and used again.
import { expect, test } from "bun:test";
import { readdirSync } from "node:fs";
import { addon } from "../../src/host/native/load.ts";
import { dropConnection, Handshakes } from "../../src/master/link/connections.ts";
import { until } from "../support/fleet.ts";
import { dial } from "./support.ts";

test("a message that outlives its connection cannot claim or close the next one on that descriptor", async () => {
  using listener = Bun.listen({ hostname: "127.0.0.1", port: 0, socket: { data() {} } });
  using client = dial(listener.port);
  const isAccepted = (fd) => addon().socketIdentity(fd)?.localPort === listener.port;
  const fd = await until("the connection", () => readdirSync("/proc/self/fd").map(Number).find(isAccepted));

  const handshakes = new Handshakes(listener.port);
  handshakes.accepted(fd);
  const formerTicket = handshakes.admit("former");
  expect(handshakes.find(fd, formerTicket)).toBeDefined();
  handshakes.disconnected(fd);
  expect(handshakes.find(fd, formerTicket)).toBeUndefined();
  handshakes.accepted(fd);
  const connection = handshakes.find(fd, handshakes.admit("next"));
  expect(handshakes.find(fd, formerTicket)).toBeUndefined();

  expect(addon().shutdownSocket(fd, connection.cookie - 1n)).toBeFalse();
  dropConnection(connection);
  await client.closed;
});
