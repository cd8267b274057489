// Opens one of the master's ports, or says what is in the way.
import { errorCode, Failure, messageOf } from "../value/failure.ts";

const HAS_FLAG = ["link_port", "join_port"];

export function listening<T>(key: string, address: string, port: number, listen: (port: number) => T): T {
  try {
    return listen(port);
  } catch (error) {
    const remedies: Record<string, string> = {
      EADDRINUSE: `the port is in use. Stop what has it, or choose another with ${HAS_FLAG.includes(key) ? `--${key.replace("_", "-")}` : key}`,
      EACCES: `this user may not use that port. Set ${key} to one above 1023`,
      EADDRNOTAVAIL: "this host does not have that address. Set 'interface' to one that it has",
    };
    throw new Failure(
      `Cannot listen on ${address} port ${port} (${key}): ${remedies[errorCode(error) ?? ""] ?? messageOf(error)}.`,
    );
  }
}
