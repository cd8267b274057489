import { KiB, MINUTE, MiB, SECOND } from "./units.ts";

export default {
  // Salt minions

  /** Connections to each of Salt's two ports, or a quarter of the descriptors. Past that, the oldest stranger is closed. */
  saltConnectionsMax: 65_536,
  /** A connection that has proved no id by then is closed. A minion dials again. */
  saltStrangerMsMax: 2 * MINUTE,
  /** A request of up to this size is read at once. A larger one waits for its share of the next limit. */
  saltSmallRequestBytes: 16 * KiB,
  /** Memory for larger requests. A request that is larger still goes alone. */
  saltRequestsBytesMax: 8 * MiB,
  /** The largest request from an address that no accepted minion has used: room for a first set of grains. */
  saltStrangerBytesMax: 512 * KiB,
  /** Such addresses share this much memory among themselves, so that they cannot hold up returns. */
  saltStrangersBytesMax: 4 * MiB,
  /** A request that has begun must gain 64 KiB in this time, or its connection is closed. */
  saltReadMsMax: 10 * SECOND,
  /** Bytes waiting for one connection, beyond its first message. Past that, it is closed. */
  saltOutboxBytesMax: 32 * MiB,
  /** Sign-ins that wait for their turn at RSA. A further one is refused, and its minion tries again. */
  saltSignInsMax: 4096,
  /** The same for one address. Addresses take turns, so one cannot keep the others out. */
  saltAddressSignInsMax: 1024,
  /** One minion's nonces that are remembered against replay. A request older than all of them renews its session key. */
  saltNoncesMax: 1024,
  /** Nonces are forgotten sooner than that once they are this old, by the minion's own clock. */
  saltNonceMs: 5 * MINUTE,
  /** A runner that a minion asks for is awaited this long. After 60 s the minion would ask again, and so run it twice. */
  saltRunnerMsMax: 55 * SECOND,
  /** Events in one request. The rest are refused. */
  saltEventsMax: 1000,
  /** A minion that has just made a request gets this long to subscribe before it counts as offline. */
  saltSubscribeMs: 15 * SECOND,
  /** How often a minion is asked whether it still runs a job. */
  saltFindJobMs: 10 * SECOND,
  /** A job that its minion has disowned for this long has no return coming: Salt tries three times, 10 s apart at most. */
  saltReturnMsMax: 45 * SECOND,
  /** The key that publishes are sealed with is renewed this often, and whenever a minion's key is withdrawn. */
  saltKeyLifeMs: 24 * 60 * MINUTE,
};
