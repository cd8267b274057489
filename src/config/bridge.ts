// The settings for serving Salt's own minions.
import { arg } from "../value/arg.ts";

export const bridgeKeys = {
  salt_minions: arg.boolean("Also serve Salt's own minions, on the next two ports.").default(false),
  publish_port: arg.integer("The port on which Salt minions get their jobs.", 1, 65535).default(4505),
  ret_port: arg.integer("The port for their requests and returns.", 1, 65535).default(4506),
  salt_minions_v2: arg
    .strings("Globs of the Salt minions that may use version 2 of the protocol, in which one can pose as another.")
    .default([]),
};
