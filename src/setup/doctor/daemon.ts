// Asks the daemon on this host how it is.

import { VERSION } from "../../config/version.ts";
import { decodeDict } from "../../value/codec.ts";
import { str } from "../../value/repr.ts";
import type { Dict } from "../../value/value.ts";
import { Unavailable } from "../../wire/local.ts";
import { LocalClient } from "../../wire/local-client.ts";
import type { Role } from "../install/layout.ts";
import { type Finding, fault, faultFrom, inTime, ok, warning } from "./finding.ts";

export interface DaemonState {
  readonly finding: Finding;
  /** It may be there and yet not answer. */
  readonly isAbsent: boolean;
  readonly status?: Dict;
}

export async function askDaemon(role: Role, sockDir: string): Promise<DaemonState> {
  const restart = `Run: systemctl restart saltbox-${role}`;
  let isConnected = false;
  try {
    using daemon = await inTime(`The ${role}`, LocalClient.connect(role, sockDir));
    isConnected = true;
    const status = decodeDict((await inTime(`The ${role}`, daemon.call("status", undefined))).body);
    const version = str(status.get("version") ?? null);
    const detail = `Version ${version} runs as process ${str(status.get("pid") ?? null)}.`;
    const finding = version === VERSION ? ok(detail) : warning(`${detail} This command is ${VERSION}.`, restart);
    return { finding, status, isAbsent: false };
  } catch (error) {
    if (isConnected || !(error instanceof Unavailable))
      return { finding: faultFrom(error, `It is stopped or stuck. ${restart}`), isAbsent: false };
    const remedy = `Run 'systemctl start saltbox-${role}', or 'saltbox ${role}' in the foreground.`;
    return { finding: fault(`No ${role} is running in ${sockDir}.`, remedy), isAbsent: true };
  }
}
