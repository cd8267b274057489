// The settings for serving Salt's own minions.
import { arg } from "../value/arg.ts";

export const bridgeKeys = {
  salt_minions: arg.boolean("Also serve Salt's own minions, on the next two ports.").default(false),
  publish_port: arg.integer("The port on which Salt minions get their jobs.", 1, 65535).default(4505),
  ret_port: arg.integer("The port for their requests and returns.", 1, 65535).default(4506),
  salt_minions_v2: arg
    .strings("Globs of the Salt minions that may use version 2 of the protocol, in which one can pose as another.")
    .default([]),
  file_recv: arg.boolean("Let Salt minions send files with `cp.push`, into `cachedir`.").default(false),
  file_recv_max_size: arg.integer("The largest such file, in MiB.", 1).default(100),
  allow_minion_key_revoke: arg.boolean("Let a Salt minion delete its own key.").default(true),
  master_sign_pubkey: arg
    .boolean("Send Salt minions a signature of the master's key. They need `verify_master_pubkey_sign`.")
    .default(false),
  master_sign_key_name: arg.string("The key in `pki_dir` that makes it, without `.pem`.").default("master_sign"),
  master_use_pubkey_signature: arg.boolean("Read that signature from a file instead.").default(false),
  master_pubkey_signature: arg.string("That file, in `pki_dir`.").default("master_pubkey_signature"),
};
