// Loads the addon and libzmq, from an inherited descriptor if one is named, and prints what came of it.
import { readlinkSync } from "node:fs";
import { addonDescriptor, adoptAddon, zmq } from "../../../src/host/native/load.ts";
import { explain } from "../../../src/value/failure.ts";

try {
  if (process.argv[2]) adoptAddon(Number(process.argv[2]));
  console.log(zmq().curveKeyPair().publicKey.length, readlinkSync(`/proc/self/fd/${addonDescriptor()}`));
} catch (error) {
  console.log(explain(error));
}
